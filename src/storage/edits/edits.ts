import { lengthOf, type Span } from '../../jsonl/outline.ts';
import { countWhile, once, sum } from '../../model/collections.ts';
import type { Excerpts } from './excerpts.ts';

export interface Excerpt extends Span {
  from: Excerpts;
}

export type Piece = Uint8Array | Excerpt;

/** Bytes that may be too many to hold at once. */
export interface LazyBytes {
  length: number;
  pieces(): Iterable<Piece>;
}

export interface Edit extends Span {
  put: string | LazyBytes;
}

export const inOrder = <T extends Span>(edits: T[]): T[] =>
  edits.sort((a, b) => a.start - b.start || a.end - b.end);

export const pieceLength = (piece: Piece): number =>
  piece instanceof Uint8Array ? piece.length : lengthOf(piece);

export const lazyBytes = (...pieces: Piece[]): LazyBytes => ({
  length: sum(pieces, pieceLength),
  pieces: () => pieces,
});

export const growthOf = (edit: Edit): number =>
  (typeof edit.put === 'string' ? Buffer.byteLength(edit.put) : edit.put.length) - lengthOf(edit);

/** Edits in order, none of which overlaps another. They are listed afresh for each use, and only their places are held. */
export class Edits implements Iterable<Edit> {
  private readonly list: () => Iterable<Edit>;

  /** `growths` has the sum of all edits before each, and last that of all. */
  private readonly places = once(() => {
    const starts: number[] = [];
    const ends: number[] = [];
    const growths: number[] = [0];
    for (const edit of this) {
      starts.push(edit.start);
      ends.push(edit.end);
      growths.push(growths.at(-1)! + growthOf(edit));
    }
    return { starts, ends, growths };
  });

  constructor(list: () => Iterable<Edit>) {
    this.list = list;
  }

  static of(edits: Iterable<Edit>): Edits {
    return new Edits(() => edits);
  }

  get isEmpty(): boolean {
    return this.places().starts.length === 0;
  }

  get growth(): number {
    return this.places().growths.at(-1)!;
  }

  get movesOffsets(): boolean {
    return this.places().growths.some((growth) => growth !== 0);
  }

  /** Where an offset that lies between edits ends up. */
  readonly moved = (offset: number): number =>
    offset + this.places().growths[this.countBefore(offset)];

  overlaps({ start, end }: Span): boolean {
    return (this.places().ends[this.countBefore(end) - 1] ?? 0) > start;
  }

  [Symbol.iterator](): Iterator<Edit, undefined> {
    return this.list()[Symbol.iterator]();
  }

  private countBefore(offset: number): number {
    return countWhile(this.places().starts, (start) => start < offset);
  }
}
