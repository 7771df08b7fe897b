import type { Value } from '../../jsonl/outline.ts';
import { isRemovedNote } from '../../transcript/media.ts';

const LONGEST_TITLE = 200;

/** The texts of a message's parts, less what stands for removed media. */
export const textsOf = (parts: readonly Value[]): string[] =>
  parts.flatMap((part) => part.label('text') ?? []).filter((text) => !isRemovedNote(text));

/** The first of these that is not blank. */
export const titleFrom = (...candidates: (string | null | undefined)[]): string =>
  candidates
    .find((candidate) => candidate?.trim())
    ?.trim()
    .slice(0, LONGEST_TITLE)
    .toWellFormed() ?? '';
