import fs from 'node:fs';
import type { ReadAt } from './echoes.ts';
import { ZstdSource } from './zstd-source.ts';

/** Bytes that are read once, from start to end. */
export interface ByteSource extends Disposable {
  /** Resolves to the count of bytes put into `target`, which is 0 only at the end. */
  read(target: Uint8Array): number | Promise<number>;
  skip(count: number): void | Promise<void>;
  /** For a source that can also be read out of order. */
  readAt?: ReadAt;
}

export const isCompressed = (path: string): boolean => path.endsWith('.zst');

/** The content of a transcript, decompressed if need be. */
export const openSource = (path: string, compressed = isCompressed(path)): ByteSource =>
  compressed ? new ZstdSource(path) : new FileSource(path);

export class FileSource implements ByteSource {
  private readonly descriptor: number;
  private position = 0;

  constructor(path: string) {
    this.descriptor = fs.openSync(path, 'r');
  }

  readonly readAt: ReadAt = (target, offset) => fs.readSync(this.descriptor, target, 0, target.length, offset);

  read(target: Uint8Array): number {
    const count = this.readAt(target, this.position);
    this.position += count;
    return count;
  }

  skip(count: number): void {
    this.position += count;
  }

  [Symbol.dispose](): void {
    fs.closeSync(this.descriptor);
  }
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
