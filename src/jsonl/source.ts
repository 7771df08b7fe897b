import fs from 'node:fs';
import type { ByteSource } from './byte-source.ts';
import type { ReadAt } from './repeated-prefix.ts';
import { ZstdSource } from './zstd-source.ts';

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

  readonly readAt: ReadAt = (target, offset) =>
    fs.readSync(this.descriptor, target, 0, target.length, offset);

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
