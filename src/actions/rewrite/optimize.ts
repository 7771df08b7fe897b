import { lengthOf, type Span } from '../../jsonl/outline.ts';
import type { Pace } from '../../jsonl/pace.ts';
import { getOrAdd, sum } from '../../model/collections.ts';
import type { ContentName } from '../../transcript/content-name.ts';
import { type Copy, keyOf, sourceOf } from '../../transcript/copy-table.ts';
import { type ForkPoint, type InlineSpare, keepOnly, type ListSpare, replace, type Spare, type TextEdit, type TextSpare, type TranscriptIndex } from '../../transcript/index.ts';
import { inPlace, spellReference } from '../../transcript/inline-reference.ts';
import { Ledger } from '../../transcript/ledger.ts';
import { chainName, type RecipeSlot, type Step, withoutLineNumbers, writeRecipe } from '../../transcript/recipe.ts';
import { Edits, growthOf } from './edits.ts';
import { Excerpts } from './excerpts.ts';
import type { Transcript } from './transcript.ts';

/** A name that was forgotten is only worked out again. */
const MOST_NAMES = 5000;

const wrappingOf = ({ start, end, copy }: InlineSpare): Span[] => [
  { start, end: copy.start },
  { start: copy.end, end },
];

/** One copy of each content that will be named, and what is particular to a spare. */
function spansToRead(index: TranscriptIndex, spares: Iterable<Spare>): Span[] {
  const source = (copy: Copy): Span => sourceOf(index.copies, copy)!;
  const own = Iterator.from(spares).flatMap((spare) => {
    if (spare.form === 'list') return spare.gaps ?? [];
    return [source(spare.copy), ...(spare.form === 'inline' ? wrappingOf(spare) : spare.numbered ? [spare] : [])];
  });
  return [...own, ...index.listItems.map(source)];
}

/** Turns spares into edits, and the recipes of their lines. */
class Swapper {
  private readonly edits = new Ledger<TextEdit>();
  /** The line whose recipe is being gathered. */
  private line: { slot: RecipeSlot; steps: Step[] } | undefined;
  private readonly names = new Map<number, ContentName>();
  /** The chain name of each list item that a recipe has spelled out. */
  private readonly chains = new Map<number, string>();
  private readonly excerpts: Excerpts;
  private readonly index: TranscriptIndex;

  constructor(excerpts: Excerpts, index: TranscriptIndex) {
    this.excerpts = excerpts;
    this.index = index;
  }

  swap(spare: Spare): void {
    if (spare.start > (this.line?.slot.closingBrace ?? -1)) this.endLine();
    if (spare.form === 'inline') this.swapInline(spare);
    else if (spare.form === 'text') this.swapText(spare);
    else this.swapList(spare);
  }

  finish(): Edits {
    this.endLine();
    return Edits.of(this.edits);
  }

  private endLine(): void {
    const { slot, steps } = this.line ?? {};
    if (slot && steps) this.edits.push(writeRecipe(slot, [...(slot.recipe?.steps.map(({ step }) => step) ?? []), ...steps]));
    this.line = undefined;
    this.edits.settle();
  }

  private swapInline(spare: InlineSpare): void {
    const { noun, copy, anchor } = spare;
    const [before, after] = wrappingOf(spare).map((span) => this.excerpts.bytes(span).toString('base64url'));
    const edit = replace(spare, inPlace(noun, spellReference({ noun, content: this.nameOf(copy), before, after }, anchor)));
    if (growthOf(edit) < 0) this.edits.push(edit);
  }

  private swapText(spare: TextSpare): void {
    const { copy, numbered, path: at } = spare;
    const bytes = lengthOf(spare);
    if (numbered && !withoutLineNumbers(this.excerpts.bytes(this.sourceOf(copy)), bytes).equals(this.excerpts.bytes(spare))) return;
    this.edits.push(replace(spare, ''));
    this.addStep(spare.slot, numbered ? { at, numbered: this.nameOf(copy), bytes } : { at, text: this.nameOf(copy) });
  }

  private swapList(spare: ListSpare): void {
    const { listItems } = this.index;
    const unnamed: number[] = [];
    let shared = spare.last;
    for (; shared >= 0 && !this.chains.has(shared); shared = listItems[shared].previous) unnamed.push(shared);
    const prefix = this.chains.get(shared);
    let chain = prefix;
    const add = unnamed.reverse().map((item) => {
      const name = this.nameOf(listItems[item]);
      this.chains.set(item, (chain = chainName(chain, name)));
      return name;
    });
    const edits = spare.keep.length > 0 ? keepOnly(spare, spare.keep) : [replace(spare, spare.whenEmpty)];
    for (const edit of edits) this.edits.push(edit);
    const gaps = spare.gaps?.map((gap) => this.excerpts.bytes(gap).toString()) as [string, string, string] | undefined;
    this.addStep(spare.slot, { at: spare.path, left: lengthOf(spare) + sum(edits, growthOf), prefix, add, gaps });
  }

  private addStep(slot: RecipeSlot, step: Step): void {
    (this.line ??= { slot, steps: [] }).steps.push(step);
  }

  private sourceOf(copy: Copy): Span {
    return sourceOf(this.index.copies, copy)!;
  }

  private nameOf(copy: Copy): ContentName {
    if (this.names.size >= MOST_NAMES) this.names.clear();
    return getOrAdd(this.names, keyOf(copy), () => this.excerpts.name(this.sourceOf(copy)));
  }
}

/** The edits that swap every unread repeat for a reference. They are proved before they count. */
export async function optimizeEdits({ path, compressed, rules, index }: Transcript, forkPoints: ForkPoint[], pace: Pace): Promise<Edits> {
  const spares = (): Iterable<Spare> => rules.unread(index, forkPoints);
  using excerpts = await Excerpts.open(path, compressed, () => spansToRead(index, spares()), pace);
  const swapper = new Swapper(excerpts, index);
  for (const spare of spares()) {
    swapper.swap(spare);
    await pace.advance(lengthOf(spare) / 8);
  }
  return swapper.finish();
}
