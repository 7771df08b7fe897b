// Some agents write their whole history again in each record, one item longer each time: Codex at
// each compaction, and Claude Code in each progress record of a subagent. Such a file grows with
// the square of the conversation. So before the tokenizer reads such an array, we compare its bytes
// with those of an earlier one, which is several times faster than tokenizing them. The items that
// match are the "repeated prefix". The tokenizer jumps over them, and the agent's rules reuse what
// they noted the first time. The comparison is byte for byte, so it also proves the repeat.
import { countWhile, once } from '../model/collections.ts';
import type { KnownArray, RepeatedPrefix } from './outline.ts';

/** Fills as much of `target` as the content has from an offset on, and returns that count. */
export type ReadAt = (target: Uint8Array, offset: number) => number;

const CHUNK = 256 << 10;
/** Most arrays that differ do so at once. */
const FIRST_CHUNK = 4 << 10;
const MOST_HELD = 4 << 20;

const later = Buffer.allocUnsafeSlow(CHUNK);
/**
 * Holds the start of the last repeated prefix, so that the next comparison need not read it again,
 * and has room for one chunk after it. It is shared memory because V8 does not count that: an
 * ordinary buffer of this size would set off a collection of the whole heap.
 */
const earlierBytes = once(() => Buffer.from(new SharedArrayBuffer(MOST_HELD + CHUNK)));
/** What `earlierBytes` holds. Several files may be open at once, so it names the reader. */
let held: { by: symbol; start: number; length: number } | undefined;

/** Finds how much of an array repeats an earlier one. */
export class PrefixFinder {
  private readonly readAt: ReadAt;
  private readonly known: () => KnownArray[];
  private readonly reader = Symbol();

  constructor(readAt: ReadAt, known: () => KnownArray[]) {
    this.readAt = readAt;
    this.known = known;
  }

  find(start: number): RepeatedPrefix | undefined {
    for (const source of this.known()) {
      const count = this.sharedItems(start, source);
      const length = count > 0 ? source.items[count - 1].end : 0;
      held = { by: this.reader, start, length: Math.min(length, MOST_HELD) };
      if (count > 0) return { source, count, length };
    }
    return undefined;
  }

  /** How many whole items of a known array stand at `start` too. */
  private sharedItems(start: number, { start: source, items }: KnownArray): number {
    const earlier = earlierBytes();
    const length = items[items.length - 1].end;
    const ready =
      held?.by === this.reader && held.start === source ? Math.min(held.length, length) : 0;
    held = undefined; // A read that fails leaves the bytes half replaced.
    for (let done = 0; done < length;) {
      const size = Math.min(done === 0 && ready === 0 ? FIRST_CHUNK : CHUNK, length - done);
      const at = Math.min(done, MOST_HELD);
      let known = Math.min(size, Math.max(0, ready - done));
      if (known < size) {
        known += this.readAt(earlier.subarray(at + known, at + size), source + done + known);
      }
      const count = Math.min(
        known,
        this.readAt(size === CHUNK ? later : later.subarray(0, size), start + done),
      );
      const isSameTo = (end: number): boolean =>
        end <= 0 || (end <= count && later.compare(earlier, at, at + end, 0, end) === 0);
      if (!isSameTo(size)) return countWhile(items, ({ end }) => isSameTo(end - done));
      done += size;
    }
    return items.length;
  }
}
