import { lengthOf } from '../../jsonl/outline.ts';
import type { Excerpt, LazyBytes, Piece } from './edits.ts';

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

const PLAIN_GAPS: Buffer[] = ['[', ',', ']'].map((gap) => Buffer.from(gap));

/** An array as Undo writes it. */
export class RestoredList implements LazyBytes {
  private readonly last: Chain;
  /** What stands before, between and after the items. */
  private readonly gaps: Buffer[];
  /** The items that are left out, with the gaps before them. */
  private readonly omitted: Chain | undefined;

  constructor(last: Chain, gaps = PLAIN_GAPS, omitted?: Chain) {
    this.last = last;
    this.gaps = gaps;
    this.omitted = omitted;
  }

  get length(): number {
    return (
      this.endOf(this.last) + this.gaps[2].length - (this.omitted ? this.endOf(this.omitted) : 0)
    );
  }

  *pieces(): Generator<Piece> {
    const [open, between, close] = this.gaps;
    const chains: Chain[] = [];
    for (
      let chain: Chain | undefined = this.last;
      chain && chain !== this.omitted;
      chain = chain.previous
    ) {
      chains.push(chain);
    }
    for (const { item, count } of chains.reverse()) {
      yield count === 1 ? open : between;
      yield this.omitted ? item : (item.from.remembered(item) ?? item);
    }
    yield close;
  }

  /** What follows its first bytes, provided that another list starts with the very same pieces. */
  after(length: number, other: RestoredList): LazyBytes | undefined {
    const shared = this.chainEndingAt(length);
    const isShared =
      shared &&
      shared === other.chainEndingAt(length) &&
      (this.gaps === other.gaps || this.gaps.every((gap, i) => gap.equals(other.gaps[i])));
    return isShared ? new RestoredList(this.last, this.gaps, shared) : undefined;
  }

  private endOf({ count, bytes }: Chain): number {
    return this.gaps[0].length + bytes + (count - 1) * this.gaps[1].length;
  }

  private chainEndingAt(offset: number): Chain | undefined {
    let chain: Chain | undefined = this.last;
    while (chain && this.endOf(chain) > offset) chain = chain.previous;
    return chain && this.endOf(chain) === offset ? chain : undefined;
  }
}
