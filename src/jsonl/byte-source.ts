import type { ProgressMeter } from '../system/progress-meter.ts';
import type { ReadAt } from './repeated-prefix.ts';

/** Bytes that are read once, from start to end. */
export interface ByteSource extends Disposable {
  /** Resolves to the count of bytes put into `target`, which is 0 only at the end. */
  read(target: Uint8Array): number | Promise<number>;
  skip(count: number): void | Promise<void>;
  /** For a source that can also be read out of order. */
  readAt?: ReadAt;
}

/** Fills `target` unless the source ends first, and resolves to the count of bytes. */
export async function fill(source: ByteSource, target: Uint8Array): Promise<number> {
  let filled = 0;
  while (filled < target.length) {
    const count = await source.read(filled === 0 ? target : target.subarray(filled));
    if (count === 0) break;
    filled += count;
  }
  return filled;
}

export async function haveSameBytes(
  first: ByteSource,
  second: ByteSource,
  meter: ProgressMeter,
): Promise<boolean> {
  // Small to begin with, as most files are.
  let a = Buffer.allocUnsafe(16 << 10);
  let b = Buffer.allocUnsafe(a.length);
  for (;;) {
    const count = await fill(first, a);
    if ((await fill(second, b)) !== count || a.compare(b, 0, count, 0, count) !== 0) return false;
    if (count === 0) return true;
    if (count === a.length && count < 128 << 10) {
      a = Buffer.allocUnsafe(2 * count);
      b = Buffer.allocUnsafe(2 * count);
    }
    await meter.advance(count);
  }
}
