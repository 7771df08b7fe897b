import { lengthOf } from '../../jsonl/outline.ts';
import type { Excerpt, Piece, Spelling } from './edits.ts';

/** A run of list items, as its last one and the run before. */
export interface Chain {
  item: Excerpt;
  previous: Chain | undefined;
  count: number;
  bytes: number;
}

export const extended = (previous: Chain | undefined, item: Excerpt): Chain => ({
  item,
  previous,
  count: (previous?.count ?? 0) + 1,
  bytes: (previous?.bytes ?? 0) + lengthOf(item),
});

/** An array as Undo writes it. */
export class SpelledList implements Spelling {
  private readonly last: Chain;
  /** What stands before, between and after the items. */
  private readonly gaps: string[];
  /** The items that are left out, with the gaps before them. */
  private readonly omitted: Chain | undefined;

  constructor(last: Chain, gaps = ['[', ',', ']'], omitted?: Chain) {
    this.last = last;
    this.gaps = gaps;
    this.omitted = omitted;
  }

  get length(): number {
    return this.endOf(this.last) + Buffer.byteLength(this.gaps[2]) - (this.omitted ? this.endOf(this.omitted) : 0);
  }

  *pieces(): Generator<Piece> {
    const [open, between, close] = this.gaps.map((gap) => Buffer.from(gap));
    const chains: Chain[] = [];
    for (let chain: Chain | undefined = this.last; chain && chain !== this.omitted; chain = chain.previous) chains.push(chain);
    for (const { item, count } of chains.reverse()) {
      yield count === 1 ? open : between;
      yield this.omitted ? item : (item.from.remembered(item) ?? item);
    }
    yield close;
  }

  /** What follows its first bytes, provided that another list starts with the very same pieces. */
  after(length: number, other: SpelledList): Spelling | undefined {
    const shared = this.chainEndingAt(length);
    const isShared = shared && shared === other.chainEndingAt(length) && this.gaps.every((gap, i) => gap === other.gaps[i]);
    return isShared ? new SpelledList(this.last, this.gaps, shared) : undefined;
  }

  private endOf({ count, bytes }: Chain): number {
    return Buffer.byteLength(this.gaps[0]) + bytes + (count - 1) * Buffer.byteLength(this.gaps[1]);
  }

  private chainEndingAt(offset: number): Chain | undefined {
    let chain: Chain | undefined = this.last;
    while (chain && this.endOf(chain) > offset) chain = chain.previous;
    return chain && this.endOf(chain) === offset ? chain : undefined;
  }
}
