import { fingerprintOf } from './fingerprint.ts';
import { lengthOf, type Value } from './outline.ts';
import type { Window } from './window.ts';

/** An item that was read before, and what followed it then. */
export interface Echo {
  /** 0 for one that has to be read every time. */
  length: number;
  fingerprint: number;
  labels: string[];
  next: Echo | undefined;
}

/** An item has to fit the window beside whatever else is there. */
const LONGEST = 96 << 10;
const MOST_KNOWN = 20_000;
/** Several subagents may take turns, each with an array of its own. */
const MOST_FIRSTS = 8;

/** Says whether there is no media in it. */
function collectLabels(value: Value, labels: string[]): boolean {
  if (value.text !== undefined) labels.push(value.text);
  return value.children.map((child) => collectLabels(child, labels)).every(Boolean) && !value.payload;
}

/**
 * For arrays that repeat an earlier one and add to it. An item that is foreseen is
 * recognised by its fingerprint alone, which is faster than reading it again.
 */
export class Echoes {
  private readonly known = new Map<number, Echo>();
  private firsts: Echo[] = [];
  private last: Echo | undefined;

  /** The items that may come at this place in an array. */
  foresee(index: number): Echo[] {
    return index === 0 ? this.firsts : this.last?.next ? [this.last.next] : [];
  }

  /** Whether the window holds this item at a position. */
  hear(echo: Echo, window: Window, position: number): boolean {
    const end = position + echo.length;
    const isThere = echo.length > 0 && end <= window.filled && window.bytes[end - 1] === 0x7d && fingerprintOf(window.slice(position, end)) === echo.fingerprint;
    if (isThere) this.last = echo;
    return isThere;
  }

  /** Takes note of an item that was read in full. One with media is always read, since its place matters. */
  learn(item: Value): void {
    const labels: string[] = (item.labels = []);
    const isPlain = collectLabels(item, labels) && item.kind === 'object' && lengthOf(item) <= LONGEST;
    if (this.known.size >= MOST_KNOWN) {
      this.known.clear();
      this.firsts = [];
    }
    const echo = this.known.get(item.fingerprint) ?? { length: isPlain ? lengthOf(item) : 0, fingerprint: item.fingerprint, labels, next: undefined };
    this.known.set(item.fingerprint, echo);
    if (item.key === 0) this.firsts = [echo, ...this.firsts.filter((first) => first !== echo)].slice(0, MOST_FIRSTS);
    else if (this.last) this.last.next = echo;
    this.last = echo;
  }
}
