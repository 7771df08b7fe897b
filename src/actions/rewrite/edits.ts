import { lengthOf, type Span } from '../../jsonl/outline.ts';
import type { Pace } from '../../jsonl/pace.ts';
import { type ByteSource, fill } from '../../jsonl/source.ts';
import { countWhile, sum } from '../../model/collections.ts';
import type { Excerpts } from './excerpts.ts';

export interface Excerpt extends Span {
  from: Excerpts;
}

export type Piece = Uint8Array | Excerpt;

/** Bytes that may be too many to hold at once. */
export interface Spelling {
  length: number;
  pieces(): Iterable<Piece>;
}

/** A list of edits is always in order, and none overlaps another. */
export interface Edit extends Span {
  put: string | Spelling;
}

export const inOrder = <T extends Span>(edits: T[]): T[] => edits.sort((a, b) => a.start - b.start || a.end - b.end);

const pieceLength = (piece: Piece): number => (piece instanceof Uint8Array ? piece.length : lengthOf(piece));

export const spelling = (...pieces: Piece[]): Spelling => ({ length: sum(pieces, pieceLength), pieces: () => pieces });

export const growthOf = (edit: Edit): number => (typeof edit.put === 'string' ? Buffer.byteLength(edit.put) : edit.put.length) - lengthOf(edit);

/** Where an offset that lies between edits ends up. */
export function offsetMapper(edits: Edit[]): (offset: number) => number {
  const growth = [0];
  for (const edit of edits) growth.push(growth.at(-1)! + growthOf(edit));
  return (offset) => offset + growth[countWhile(edits, (edit) => edit.start < offset)];
}

export function overlapsAny(edits: Span[], span: Span): boolean {
  const last = edits[countWhile(edits, (edit) => edit.start < span.end) - 1];
  return last !== undefined && last.end > span.start;
}

/** A source with edits made. Bytes outside them are copied and never parsed. */
export class EditedSource implements ByteSource {
  private readonly source: ByteSource;
  private readonly edits: Edit[];
  private position = 0;
  private nextEdit = 0;
  private pieces: Iterator<Piece> | undefined;
  private piece: Piece | undefined;
  private used = 0;

  constructor(source: ByteSource, edits: Edit[]) {
    this.source = source;
    this.edits = edits;
  }

  async read(target: Uint8Array): Promise<number> {
    for (;;) {
      const count = this.readPieces(target);
      if (count > 0) return count;
      const edit: Edit | undefined = this.edits[this.nextEdit];
      if (!edit || this.position < edit.start) {
        const copied = await this.source.read(edit ? target.subarray(0, Math.min(target.length, edit.start - this.position)) : target);
        this.position += copied;
        return copied;
      }
      if (this.position > edit.start) throw new Error('Two edits overlap.');
      await this.source.skip(lengthOf(edit));
      this.position = edit.end;
      this.nextEdit++;
      this.pieces = (typeof edit.put === 'string' ? [Buffer.from(edit.put)] : edit.put.pieces())[Symbol.iterator]();
    }
  }

  skip(): never {
    throw new Error('An edited source is read from start to end.');
  }

  [Symbol.dispose](): void {
    this.source[Symbol.dispose]();
  }

  private readPieces(target: Uint8Array): number {
    let filled = 0;
    while (this.pieces && filled < target.length) {
      const piece: Piece | undefined = (this.piece ??= this.pieces.next().value);
      if (!piece) this.pieces = undefined;
      else {
        const count = Math.min(target.length - filled, pieceLength(piece) - this.used);
        if (piece instanceof Uint8Array && piece.length === 1) target[filled] = piece[0];
        else if (piece instanceof Uint8Array) target.set(count === piece.length ? piece : piece.subarray(this.used, this.used + count), filled);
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

export async function haveSameBytes(first: ByteSource, second: ByteSource, pace: Pace): Promise<boolean> {
  const [a, b] = [Buffer.allocUnsafe(128 << 10), Buffer.allocUnsafe(128 << 10)];
  for (;;) {
    const count = await fill(first, a);
    if ((await fill(second, b)) !== count || a.compare(b, 0, count, 0, count) !== 0) return false;
    if (count === 0) return true;
    await pace.advance(count);
  }
}
