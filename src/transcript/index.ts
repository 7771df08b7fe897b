import type { JsonPath, KnownArray, Payload, Shape, Span, Value } from '../jsonl/outline.ts';
import type { Line } from '../jsonl/tokenizer.ts';
import type { Media, TrimChoice, TrimOptions } from '../model/analysis.ts';
import { addCopy, type Copy, type CopyTable, newCopyTable } from './copy-table.ts';
import type { InlineReference, Noun } from './inline-reference.ts';
import { Ledger } from './ledger.ts';
import type { Recipe, RecipeSlot } from './recipe.ts';

/** A stretch of a transcript and the text to put there. */
export interface TextEdit extends Span {
  put: string;
}

/** What Trim may take. Without `put`, the span is string content of which a short start stays. */
export interface Cut extends Span {
  choice: TrimChoice;
  /** What the size threshold is compared with. */
  size: number;
  put?: string;
}

/** A copy that can give way to a reference in its place. The span is what gives way. */
export interface InlineSpare extends Span {
  form: 'inline';
  noun: Noun;
  copy: Copy;
  /** Ties the reference to its place in the conversation. */
  anchor: string;
  /** No one reads it, wherever the conversation goes on from. */
  neverRead?: boolean;
}

interface RecipeSpare extends Span {
  slot: RecipeSlot;
  path: JsonPath;
}

/** String content that can be emptied, leaving a recipe at the end of its line. */
export interface TextSpare extends RecipeSpare {
  form: 'text';
  /** The copy that spells it: itself, or a text that has it with line numbers. */
  copy: Copy;
  numbered: boolean;
}

/** An array whose items all stay elsewhere or in `keep`. */
export interface ListSpare extends RecipeSpare {
  form: 'list';
  /** Its last item, in `listItems`. */
  last: number;
  keep: Span[];
  whenEmpty: '[]' | 'null';
  /** What stands before, between and after the items, unless it is just brackets and commas. */
  gaps?: [Span, Span, Span];
}

export type Spare = InlineSpare | TextSpare | ListSpare;

/** Arrays that start alike share their items, which keeps a quadratic transcript's index linear. */
export interface ListItem extends Copy {
  /** The item before it, or -1. */
  previous: number;
}

/** A stretch that the pass compared with the one at `source`, an earlier offset, and found the same. */
export interface ProvenRepeat extends Span {
  source: number;
}

/** All that one pass over a transcript learns. Only data, so that it can be cached and continued. */
export interface TranscriptIndex<State = unknown> {
  /** Of the content, after any decompression. */
  length: number;
  records: number;
  damagedLines: number;
  /** The last line is damaged too, perhaps only because it is still being written. */
  isTorn: boolean;
  /** Why it is never rewritten. */
  problem?: string;
  kinds: Map<string, { count: number; bytes: number }>;
  /** The span is that of the first copy. */
  media: Map<number, Media & Span>;
  repeatedTextBytes: number;
  copies: CopyTable;
  compactions: number[];
  spares: Ledger<Spare>;
  listItems: ListItem[];
  echoes: ProvenRepeat[];
  references: Ledger<InlineReference>;
  recipes: Ledger<Recipe>;
  mediaRemovals: Ledger<TextEdit>;
  /** Those of at least `smallestCut`. */
  cuts: Ledger<Cut>;
  smallestCut: number;
  state: State;
}

/** Where another file continues a transcript. */
export interface ForkPoint {
  offset: number;
  /** How many turns before that count as recent ones of the fork, because it has too few of its own. */
  turnsBack: number;
}

/** What follows from removing a transcript's media. */
export interface Consequences {
  edits: TextEdit[];
  /** For the confirmation. */
  note?: string;
  /** Why it cannot be done now. */
  refusal?: string;
}

/** Where an agent's transcripts hold what, and who reads it. */
export interface TranscriptRules<State = unknown> {
  shape: Shape;
  initialState(): State;
  /** Adds a record to the index, and returns the name of its kind. */
  note(record: Value, line: Line, index: TranscriptIndex<State>): string;
  /** The arrays that the next one which `repeats` may start like, the likeliest first. */
  knownArrays?(index: TranscriptIndex<State>): KnownArray[];
  /** The spares that the agent does not read, in order. */
  unread(index: TranscriptIndex<State>, forkPoints: ForkPoint[]): Iterable<Spare>;
  /** Whether the file is one JSON document, which is measured and never changed. */
  isDocument?(path: string): boolean;
  /** Why a whole file is not one that we know. */
  unknown?(index: TranscriptIndex<State>): string | undefined;
  forkOf?(index: TranscriptIndex<State>): string | undefined;
  readsReferences?(index: TranscriptIndex<State>, forkPoints: ForkPoint[]): boolean;
  afterRemovingMedia?(index: TranscriptIndex<State>): Consequences;
  /** Cuts that depend on more than their own size. */
  moreCuts?(index: TranscriptIndex<State>, options: TrimOptions): Cut[];
}

export const newIndex = <State>(state: State, smallestCut: number): TranscriptIndex<State> => ({
  length: 0,
  records: 0,
  damagedLines: 0,
  isTorn: false,
  kinds: new Map(),
  media: new Map(),
  repeatedTextBytes: 0,
  copies: newCopyTable(),
  compactions: [],
  spares: new Ledger(),
  listItems: [],
  echoes: [],
  references: new Ledger(),
  recipes: new Ledger(),
  mediaRemovals: new Ledger(),
  cuts: new Ledger(),
  smallestCut,
  state,
});

export const ledgersOf = ({ spares, references, recipes, mediaRemovals, cuts }: TranscriptIndex): Ledger<Span>[] => [spares, references, recipes, mediaRemovals, cuts];

export const isMediaType = (mime: string | undefined): mime is string => mime !== undefined && /^(image|audio|video)\//i.test(mime);

export const nounFor = (mime: string): Noun => (/^audio/i.test(mime) ? 'recording' : /^video/i.test(mime) ? 'video' : 'picture');

/** For places that must hold a picture: one transparent pixel. */
export const BLANK_PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAAC0lEQVR4nGNgAAIAAAUAAXpeqz8AAAAASUVORK5CYII=';

export const removedNote = (noun: Noun): string => `[${noun} removed]`;

export const isRemovedNote = (text: string): boolean => /^\[(picture|recording|video) removed\]$/.test(text);

export function noteMedia(index: TranscriptIndex, payload: Payload, mime: string): void {
  const { fingerprint, characters: bytes, start, end } = payload;
  const known = index.media.get(fingerprint);
  if (known) known.copies++;
  else index.media.set(fingerprint, { fingerprint, mime, bytes, copies: 1, start, end });
}

/** A fingerprinted string's content, or a fingerprinted object. */
export function copyOf(value: Value): Copy {
  const { start, end } = value.payload ?? (value.kind === 'string' ? value.content : value);
  return { start, end, fingerprint: value.payload?.fingerprint ?? value.fingerprint };
}

/** Counts text, less any media inside it, and says whether it was seen before. */
export function noteText(index: TranscriptIndex, copy: Copy, isLasting: boolean, mediaInside = 0): boolean {
  const wasSeen = addCopy(index.copies, copy, isLasting);
  if (wasSeen) index.repeatedTextBytes += copy.end - copy.start - mediaInside;
  return wasSeen;
}

export const replace = ({ start, end }: Span, put: string): TextEdit => ({ start, end, put });

export function noteCut(index: TranscriptIndex, { start, end }: Span, choice: TrimChoice, put?: string, size = end - start): void {
  if (size >= index.smallestCut) index.cuts.push({ start, end, choice, size, put });
}

/** Takes all but these items out of an array. They must be in order. */
export function keepOnly(array: Span, items: Span[]): TextEdit[] {
  const starts = [array.start + 1, ...items.map((item) => item.end)];
  return starts
    .map((start, i) => ({ start, end: items[i]?.start ?? array.end - 1, put: i > 0 && i < items.length ? ',' : '' }))
    .filter(({ start, end, put }) => end - start > put.length);
}

/** Takes members out of one object or array, with the commas that would be left over. They must be in order. */
export function removeMembers(members: readonly Value[]): TextEdit[] {
  let firstLeft = members[0]?.parent?.start;
  return members.map(({ before, after, end, parent }) => {
    if (before !== firstLeft) return { start: before, end, put: '' };
    firstLeft = after;
    return { start: before + 1, end: after === parent!.end - 1 ? after : after + 1, put: '' };
  });
}
