import { type ByteSource, fill } from '../../jsonl/byte-source.ts';
import { lengthOf, type Span } from '../../jsonl/outline.ts';
import { countWhile, once, sum } from '../../model/collections.ts';
import type { ProgressMeter } from '../../system/progress-meter.ts';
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

const pieceLength = (piece: Piece): number =>
  piece instanceof Uint8Array ? piece.length : lengthOf(piece);

export const lazyBytes = (...pieces: Piece[]): LazyBytes => ({
  length: sum(pieces, pieceLength),
  pieces: () => pieces,
});

export const growthOf = (edit: Edit): number =>
  (typeof edit.put === 'string' ? Buffer.byteLength(edit.put) : edit.put.length) - lengthOf(edit);

/** Edits in order, none of which overlaps another. They are spelled afresh for each use, and only their places are held. */
export class Edits implements Iterable<Edit> {
  private readonly list: () => Iterable<Edit>;

  /** `growths` has the sum of all edits before each, and last that of all. */
  private readonly places = once(() => {
    const [starts, ends, growths]: number[][] = [[], [], [0]];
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

/** A source with edits made. Bytes outside them are copied and never parsed. */
export class EditedSource implements ByteSource {
  private readonly source: ByteSource;
  private readonly edits: Iterator<Edit, undefined>;
  private position = 0;
  private nextEdit: Edit | undefined;
  private pieces: Iterator<Piece> | undefined;
  private piece: Piece | undefined;
  private used = 0;

  constructor(source: ByteSource, edits: Edits) {
    this.source = source;
    this.edits = edits[Symbol.iterator]();
    this.nextEdit = this.edits.next().value;
  }

  async read(target: Uint8Array): Promise<number> {
    let filled = 0;
    while ((filled = this.readPieces(target, filled)) < target.length) {
      const edit = this.nextEdit;
      if (edit && this.position > edit.start) throw new Error('Two edits overlap.');
      const step =
        edit?.start === this.position
          ? this.begin(edit)
          : this.source.read(target.subarray(filled, edit && filled + edit.start - this.position));
      // A plain file answers at once, and waiting would cost more than the read.
      const copied = step instanceof Promise ? await step : step;
      if (copied === 0) break;
      this.position += copied ?? 0;
      filled += copied ?? 0;
    }
    return filled;
  }

  skip(): never {
    throw new Error('An edited source is read from start to end.');
  }

  [Symbol.dispose](): void {
    this.source[Symbol.dispose]();
  }

  private begin(edit: Edit): void | Promise<void> {
    this.position = edit.end;
    this.nextEdit = this.edits.next().value;
    if (edit.put !== '')
      this.pieces = (typeof edit.put === 'string' ? [Buffer.from(edit.put)] : edit.put.pieces())[
        Symbol.iterator
      ]();
    return this.source.skip(lengthOf(edit));
  }

  /** Returns how much of `target` is filled afterwards. */
  private readPieces(target: Uint8Array, filled: number): number {
    while (this.pieces && filled < target.length) {
      const piece: Piece | undefined = (this.piece ??= this.pieces.next().value);
      if (!piece) this.pieces = undefined;
      else {
        const count = Math.min(target.length - filled, pieceLength(piece) - this.used);
        if (piece instanceof Uint8Array && piece.length === 1) target[filled] = piece[0];
        else if (piece instanceof Uint8Array)
          target.set(
            count === piece.length ? piece : piece.subarray(this.used, this.used + count),
            filled,
          );
        else piece.from.read(target.subarray(filled, filled + count), piece.start + this.used);
        filled += count;
        if ((this.used += count) === pieceLength(piece)) {
          this.piece = undefined;
          this.used = 0;
        }
      }
    }
    return filled;
  }
}

export async function haveSameBytes(
  first: ByteSource,
  second: ByteSource,
  meter: ProgressMeter,
): Promise<boolean> {
  // Small to begin with, as most files are.
  for (let [a, b] = [Buffer.allocUnsafe(16 << 10), Buffer.allocUnsafe(16 << 10)]; ;) {
    const count = await fill(first, a);
    if ((await fill(second, b)) !== count || a.compare(b, 0, count, 0, count) !== 0) return false;
    if (count === 0) return true;
    if (count === a.length && count < 128 << 10)
      [a, b] = [Buffer.allocUnsafe(2 * count), Buffer.allocUnsafe(2 * count)];
    await meter.advance(count);
  }
}
