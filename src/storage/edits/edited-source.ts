import type { ByteSource } from '../../jsonl/byte-source.ts';
import { lengthOf } from '../../jsonl/outline.ts';
import { type Edit, type Edits, type Piece, pieceLength } from './edits.ts';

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
    let filled = this.readPieces(target, 0);
    while (filled < target.length) {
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
      filled = this.readPieces(target, filled + (copied ?? 0));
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
    if (edit.put !== '') {
      const pieces = typeof edit.put === 'string' ? [Buffer.from(edit.put)] : edit.put.pieces();
      this.pieces = pieces[Symbol.iterator]();
    }
    return this.source.skip(lengthOf(edit));
  }

  /** Returns how much of `target` is filled afterwards. */
  private readPieces(target: Uint8Array, filled: number): number {
    while (this.pieces && filled < target.length) {
      this.piece ??= this.pieces.next().value;
      const piece = this.piece;
      if (!piece) this.pieces = undefined;
      else {
        const count = Math.min(target.length - filled, pieceLength(piece) - this.used);
        if (piece instanceof Uint8Array && piece.length === 1) target[filled] = piece[0];
        else if (piece instanceof Uint8Array) {
          target.set(
            count === piece.length ? piece : piece.subarray(this.used, this.used + count),
            filled,
          );
        } else piece.from.read(target.subarray(filled, filled + count), piece.start + this.used);
        filled += count;
        this.used += count;
        if (this.used === pieceLength(piece)) {
          this.piece = undefined;
          this.used = 0;
        }
      }
    }
    return filled;
  }
}
