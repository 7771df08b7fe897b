import { lengthOf, type Span } from '../jsonl/outline.ts';

/** A stretch of a transcript and the fingerprint of its content. */
export interface Copy extends Span {
  fingerprint: number;
}

/**
 * Each distinct content of a transcript, and where its first lasting copy lies.
 * An open-addressed table of numbers: an object for each would cost five times the memory.
 */
export interface CopyTable {
  cells: Float64Array;
  count: number;
}

const KEY = 0;
const START = 1;
const LENGTH = 2;
const CELLS = 3;
const NO_SOURCE = -1;

export const newCopyTable = (): CopyTable => ({ cells: new Float64Array(16 * CELLS), count: 0 });

/** Equal only for copies that are written alike, which is what Undo needs. */
export const keyOf = (copy: Copy): number => copy.fingerprint + lengthOf(copy);

function slotOf(cells: Float64Array, key: number): number {
  const mask = cells.length / CELLS - 1;
  for (let slot = key & mask; ; slot = (slot + 1) & mask) {
    const held = cells[slot * CELLS + KEY];
    if (held === key || held === 0) return slot * CELLS;
  }
}

function grow(table: CopyTable): void {
  const old = table.cells;
  table.cells = new Float64Array(2 * old.length);
  for (let at = 0; at < old.length; at += CELLS) {
    if (old[at + KEY] !== 0) {
      table.cells.set(old.subarray(at, at + CELLS), slotOf(table.cells, old[at + KEY]));
    }
  }
}

/** Notes a copy, and says whether its content was seen before. A lasting copy is one that Optimize never swaps. */
export function addCopy(table: CopyTable, copy: Copy, isLasting: boolean): boolean {
  if (4 * table.count * CELLS >= 3 * table.cells.length) grow(table);
  const { cells } = table;
  const at = slotOf(cells, keyOf(copy));
  const wasSeen = cells[at + KEY] !== 0;
  if (!wasSeen) {
    table.count++;
    cells[at + KEY] = keyOf(copy);
    cells[at + START] = NO_SOURCE;
    cells[at + LENGTH] = lengthOf(copy);
  }
  if (isLasting && cells[at + START] === NO_SOURCE) cells[at + START] = copy.start;
  return wasSeen;
}

/** Without `trunc`, V8 would keep these whole numbers, and every field that they reach, as boxed floats. */
function spanAt(cells: Float64Array, at: number): Span | undefined {
  const start = cells[at + START];
  return cells[at + KEY] === 0 || start === NO_SOURCE
    ? undefined
    : { start: Math.trunc(start), end: Math.trunc(start + cells[at + LENGTH]) };
}

/** The first lasting copy of the same content. */
export const sourceOf = ({ cells }: CopyTable, copy: Copy): Span | undefined =>
  spanAt(cells, slotOf(cells, keyOf(copy)));

/** In the order of the file. The result lists them afresh for each use. */
export function sourcesWithLength(
  { cells }: CopyTable,
  lengths: Set<number>,
): () => IteratorObject<Span> {
  const slots: number[] = [];
  for (let at = 0; at < cells.length; at += CELLS) {
    if (lengths.has(cells[at + LENGTH]) && spanAt(cells, at)) slots.push(at);
  }
  slots.sort((a, b) => cells[a + START] - cells[b + START]);
  return () => slots.values().map((at) => spanAt(cells, at)!);
}
