const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const STOPPERS = Buffer.from('\n"\\\0\0\0\0\0\0\0\0\0');
const SIMPLE_ESCAPES = byteSet('"\\/bfnrt');
const HEX_DIGITS = byteSet('0123456789abcdefABCDEF');

export function byteSet(characters: string): Uint8Array {
  const set = new Uint8Array(256);
  for (const byte of Buffer.from(characters)) set[byte] = 1;
  return set;
}

/** Passes over words with only bytes above the quote, as all of base64 is, 64 bytes at a time. V8 compiles these BigInts to machine words. */
function skipHighWords(words: BigInt64Array, i: number, end: number): number {
  const low = 0x2323232323232323n;
  for (const last = end - 8; i <= last; i += 8) {
    const first =
      (words[i] - low) | (words[i + 1] - low) | (words[i + 2] - low) | (words[i + 3] - low);
    const second =
      (words[i + 4] - low) | (words[i + 5] - low) | (words[i + 6] - low) | (words[i + 7] - low);
    if (BigInt.asIntN(64, (first | second) & -0x7f7f7f7f7f7f7f80n) !== 0n) break;
  }
  return i;
}

/**
 * The part of a file that is in memory, and the tight loops over it.
 * The bytes after `filled` stop every loop, so that none checks bounds.
 */
export class Window {
  readonly bytes: Buffer;
  readonly capacity: number;
  /** File offset of the first byte. */
  offset = 0;
  filled = 0;
  /** Whether the string scanned last had an escape. */
  escaped = false;
  private readonly view: DataView;
  private readonly words: BigInt64Array;
  private nextBackslash = -1;

  constructor(capacity: number) {
    this.capacity = capacity;
    this.bytes = Buffer.allocUnsafeSlow(capacity + 64);
    this.view = new DataView(this.bytes.buffer);
    this.words = new BigInt64Array(this.bytes.buffer);
  }

  /** Takes in `count` bytes that were written after `filled`. */
  grow(count: number): void {
    this.filled += count;
    this.bytes.set(STOPPERS, this.filled);
    this.nextBackslash = -1;
  }

  /** Drops the bytes before `position`, and returns how many of them it never held. */
  discard(position: number): number {
    const left = this.filled - position;
    this.bytes.copyWithin(0, position, this.filled);
    this.offset += position;
    this.filled = Math.max(0, left);
    return this.filled - left;
  }

  slice(start: number, end: number): Uint8Array {
    return new Uint8Array(this.bytes.buffer, start, end - start);
  }

  /** Moves through a string's content, and stops at its closing quote or the first byte that cannot go on. */
  skipString(position: number): number {
    const { bytes, view } = this;
    for (;;) {
      // Four bytes at a time: the lowest flagged byte is a quote, a backslash or a control character.
      let flags: number;
      for (; ; position += 4) {
        const word = view.getInt32(position, true);
        flags =
          (((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101)) &
          ~word &
          0x80808080;
        if (flags !== 0) break;
      }
      position += (31 - Math.clz32(flags & -flags)) >> 3;
      if (bytes[position] !== BACKSLASH) return position;
      if (SIMPLE_ESCAPES[bytes[position + 1]] === 1) position += 2;
      else if (bytes[position + 1] === 0x75 && this.isHex(position + 2)) position += 6;
      else return position;
      this.escaped = true;
    }
  }

  /** As `skipString`, several times faster where the content is base64. */
  skipBase64(position: number): number {
    const { bytes } = this;
    const backslash = this.backslashFrom(position);
    for (; (position & 7) !== 0; position++) {
      if (bytes[position] <= QUOTE || position === backslash) return this.skipString(position);
    }
    return this.skipString(skipHighWords(this.words, position >> 3, backslash >> 3) << 3);
  }

  /** Where the next quote or escape is, or else the window's end. The bytes before it are not checked. */
  plainEnd(position: number): number {
    return Math.min(this.bytes.indexOf(QUOTE, position), this.backslashFrom(position), this.filled);
  }

  startsWith(position: number, prefix: Uint8Array): boolean {
    for (let i = 0; i < prefix.length; i++) {
      if (this.bytes[position + i] !== prefix[i]) return false;
    }
    return true;
  }

  /** The text of checked string content. It may be cut anywhere. */
  decode(start: number, end: number): string {
    const written = this.bytes.toString('utf8', start, end);
    return written.includes('\\') ? unescapeContent(written) : written;
  }

  private backslashFrom(position: number): number {
    if (this.nextBackslash < position) this.nextBackslash = this.bytes.indexOf(BACKSLASH, position);
    return this.nextBackslash;
  }

  private isHex(position: number): boolean {
    const bytes = this.bytes;
    return (
      (HEX_DIGITS[bytes[position]] &
        HEX_DIGITS[bytes[position + 1]] &
        HEX_DIGITS[bytes[position + 2]] &
        HEX_DIGITS[bytes[position + 3]]) ===
      1
    );
  }
}

/** The longest start of string content that does not end inside an escape. */
export const withoutCutEscape = (written: string): string =>
  written.replace(/(?<!\\)((?:\\\\)*)\\(?:u[0-9a-fA-F]{0,3})?$/, '$1');

export const unescapeContent = (written: string): string =>
  JSON.parse(
    `"${written.lastIndexOf('\\') < written.length - 6 ? written : withoutCutEscape(written)}"`,
  ) as string;
