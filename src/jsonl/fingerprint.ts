import xxhash, { type XXHash, type XXHashAPI } from 'xxhash-wasm';
import { once } from '../model/collections.ts';

let hashes: XXHashAPI;

/** Must have finished before the first fingerprint. */
export const loadFingerprints = once(async (): Promise<void> => {
  hashes = await xxhash();
  // Its memory grows now, since the first growth makes V8 throw away all code that it has compiled for typed arrays.
  hashes.h64Raw(new Uint8Array(65 << 10));
});

// 52 bits, so that a length can be added to it without rounding. Never 0, which means "not taken".
const toNumber = (hash: bigint): number => Number(hash >> 12n) || 1;

/** Says which copies are worth comparing. Only a byte comparison lets one be dropped. */
export const fingerprintOf = (bytes: Uint8Array): number => toNumber(hashes.h64Raw(bytes));

/** The same fingerprint, of bytes that arrive in pieces. */
export class Fingerprinter {
  private hasher: XXHash<bigint> | undefined;

  add(bytes: Uint8Array): void {
    (this.hasher ??= hashes.create64()).update(bytes);
  }

  /** The fingerprint so far, with these bytes. More may follow. */
  extend(bytes: Uint8Array): number {
    return toNumber((this.hasher ??= hashes.create64()).update(bytes).digest());
  }

  finish(last: Uint8Array): number {
    return this.hasher ? this.extend(last) : fingerprintOf(last);
  }
}
