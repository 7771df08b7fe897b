import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type { TrimOptions } from '../model/analysis.ts';
import { entriesOf, readJson, replaceFile } from '../system/files.ts';
import { type Host, ownFolders } from '../system/host.ts';

/** What the projection's copies lose along with the rollout. */
export type Loss = { action: 'remove-media' } | { action: 'trim'; options: TrimOptions };

/** All that is needed to clear up or finish one rewrite. */
export interface JournalEntry {
  version: 1;
  path: string;
  /** Differs from `path` when the file gains or loses `.zst`. */
  target: string;
  temp: string;
  /** A second name for the old file, until we know that no one wrote to it. */
  kept: string;
  oldLength: number;
  /** The new file. Its inode is '' until it has been written. */
  written?: { inode: string; length: number };
  /** Set once forks and projection rows may be detached. */
  codex?: {
    root: string;
    /** Every home that shares its rollouts. */
    homes: string[];
    rolloutId: string;
    loss?: Loss;
    /** Set when all is done but to look for forks that were under way: those that are known to be right, and until when to look. */
    watch?: { forks: string[]; until: number };
  };
}

/** All that is needed to finish one removal. */
export interface RemovalEntry {
  version: 1;
  root: string;
  /** What the user asked to remove. */
  path: string;
  removing: string[];
}

const newId = (): string => `${Date.now()}-${randomBytes(4).toString('hex')}`;

/** No agent takes a hidden `.tmp` file for a conversation. */
export const hiddenBeside = (file: string, role: string, id = newId()): string => path.join(path.dirname(file), `.agent-storage-${id}.${role}.tmp`);

const folderOf = (host: Host): string => path.join(ownFolders(host).state, 'journal');

export const journalFiles = (host: Host): string[] => entriesOf(folderOf(host)).filter((file) => /\.json(\.\d+\.tmp)?$/.test(file));

/** A synced record of a change that is under way. */
export class Journal<Entry = JournalEntry> {
  readonly entry: Entry;
  private readonly file: string;
  private saved = '';

  private constructor(file: string, entry: Entry) {
    this.file = file;
    this.entry = entry;
  }

  static begin(host: Host, source: string, target: string, oldLength: number, newLength: number): Journal {
    const id = newId();
    const [temp, kept] = [hiddenBeside(source, 'new', id), hiddenBeside(source, 'old', id)];
    return Journal.start<JournalEntry>(host, id, { version: 1, path: source, target, temp, kept, oldLength, written: { inode: '', length: newLength } });
  }

  static beginRemoval(host: Host, entry: Omit<RemovalEntry, 'version'>): Journal<RemovalEntry> {
    return Journal.start<RemovalEntry>(host, newId(), { version: 1, ...entry });
  }

  static load(file: string): Journal | Journal<RemovalEntry> {
    const entry = readJson(file) as JournalEntry;
    if (entry.version !== 1) throw new Error('a newer Agent Storage wrote it');
    const journal = new Journal(file, entry);
    journal.saved = JSON.stringify(entry);
    return journal;
  }

  private static start<Entry>(host: Host, id: string, entry: Entry): Journal<Entry> {
    const journal = new Journal(path.join(folderOf(host), `${id}.json`), entry);
    journal.save();
    return journal;
  }

  get isChanged(): boolean {
    return JSON.stringify(this.entry) !== this.saved;
  }

  /** When the change began. */
  get time(): number {
    return parseInt(path.basename(this.file));
  }

  save(): void {
    if (!this.isChanged) return;
    replaceFile(this.file, JSON.stringify(this.entry));
    this.saved = JSON.stringify(this.entry);
  }

  end(): void {
    fs.rmSync(this.file, { force: true });
  }
}

export const isRemoval = (journal: Journal | Journal<RemovalEntry>): journal is Journal<RemovalEntry> => 'removing' in journal.entry;
