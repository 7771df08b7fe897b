import type { Journal, JournalEntry } from '../../../storage/journal.ts';
import type { Loss } from '../../backend.ts';

/** What a journal holds once forks and projection rows may be detached. Its key and fields are part of format 1. */
export interface TransactionEntry {
  root: string;
  /** Every home that shares its rollouts. */
  homes: string[];
  rolloutId: string;
  loss?: Loss;
  /** Set when all is done but to look for forks that were under way: those that are known to be right, and until when to look. */
  watch?: { forks: string[]; until: number };
}

export const entryOf = (journal: Journal): JournalEntry & { codex?: TransactionEntry } =>
  journal.entry;
