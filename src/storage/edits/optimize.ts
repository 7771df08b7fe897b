import { lengthOf, type Span } from '../../jsonl/outline.ts';
import { getOrAdd, sum } from '../../model/collections.ts';
import type { ProgressMeter } from '../../system/progress-meter.ts';
import type { ContentName } from '../../transcript/content-name.ts';
import { type Copy, keyOf, sourceOf } from '../../transcript/copy-table.ts';
import type {
  Duplicate,
  InlineDuplicate,
  ListDuplicate,
  TextDuplicate,
} from '../../transcript/duplicate.ts';
import type { TranscriptIndex } from '../../transcript/index.ts';
import { formatReference, inPlace } from '../../transcript/inline-reference.ts';
import {
  chainName,
  type RecipeSlot,
  type Step,
  withoutLineNumbers,
  writeRecipe,
} from '../../transcript/recipe.ts';
import type { ForkPoint } from '../../transcript/rules.ts';
import { SpanList } from '../../transcript/span-list.ts';
import { keepOnly, replace, type TextEdit } from '../../transcript/text-edit.ts';
import { Edits, growthOf } from './edits.ts';
import { Excerpts } from './excerpts.ts';
import type { Transcript } from './transcript.ts';

/** A name that was forgotten is only worked out again. */
const MOST_NAMES = 5000;

const wrappingOf = ({ start, end, copy }: InlineDuplicate): Span[] => [
  { start, end: copy.start },
  { start: copy.end, end },
];

/** One copy of each content that will be named, and what is particular to a duplicate. */
function spansToRead(index: TranscriptIndex, duplicates: Iterable<Duplicate>): Span[] {
  const source = (copy: Copy): Span => sourceOf(index.copies, copy)!;
  const own = Iterator.from(duplicates).flatMap((duplicate) => {
    if (duplicate.form === 'list') return duplicate.gaps ?? [];
    if (duplicate.form === 'inline') return [source(duplicate.copy), ...wrappingOf(duplicate)];
    return duplicate.numbered ? [source(duplicate.copy), duplicate] : [source(duplicate.copy)];
  });
  return [...own, ...index.listItems.map(source)];
}

/** Turns duplicates into edits, and the recipes of their lines. */
class ReferenceWriter {
  private readonly edits = new SpanList<TextEdit>();
  /** The line whose recipe is being gathered. */
  private line: { slot: RecipeSlot; steps: Step[] } | undefined;
  private readonly names = new Map<number, ContentName>();
  /** The chain name of each list item that a recipe has named. */
  private readonly chains = new Map<number, string>();
  private readonly excerpts: Excerpts;
  private readonly index: TranscriptIndex;

  constructor(excerpts: Excerpts, index: TranscriptIndex) {
    this.excerpts = excerpts;
    this.index = index;
  }

  swap(duplicate: Duplicate): void {
    if (duplicate.start > (this.line?.slot.closingBrace ?? -1)) this.endLine();
    if (duplicate.form === 'inline') this.swapInline(duplicate);
    else if (duplicate.form === 'text') this.swapText(duplicate);
    else this.swapList(duplicate);
  }

  finish(): Edits {
    this.endLine();
    return Edits.of(this.edits);
  }

  private endLine(): void {
    const { slot, steps } = this.line ?? {};
    if (slot && steps) {
      this.edits.push(
        writeRecipe(slot, [...(slot.recipe?.steps.map(({ step }) => step) ?? []), ...steps]),
      );
    }
    this.line = undefined;
    this.edits.pack();
  }

  private swapInline(duplicate: InlineDuplicate): void {
    const { noun, copy, anchor } = duplicate;
    const [before, after] = wrappingOf(duplicate).map((span) =>
      this.excerpts.bytes(span).toString('base64url'),
    );
    const edit = replace(
      duplicate,
      inPlace(noun, formatReference({ noun, content: this.nameOf(copy), before, after }, anchor)),
    );
    if (growthOf(edit) < 0) this.edits.push(edit);
  }

  private swapText(duplicate: TextDuplicate): void {
    const { copy, numbered, path: at } = duplicate;
    const bytes = lengthOf(duplicate);
    if (
      numbered &&
      !withoutLineNumbers(this.excerpts.bytes(this.sourceOf(copy)), bytes).equals(
        this.excerpts.bytes(duplicate),
      )
    ) {
      return;
    }
    this.edits.push(replace(duplicate, ''));
    this.addStep(
      duplicate.slot,
      numbered ? { at, numbered: this.nameOf(copy), bytes } : { at, text: this.nameOf(copy) },
    );
  }

  private swapList(duplicate: ListDuplicate): void {
    const { listItems } = this.index;
    const unnamed: number[] = [];
    let shared = duplicate.last;
    for (; shared >= 0 && !this.chains.has(shared); shared = listItems[shared].previous) {
      unnamed.push(shared);
    }
    const prefix = this.chains.get(shared);
    let chain = prefix;
    const add = unnamed.reverse().map((item) => {
      const name = this.nameOf(listItems[item]);
      chain = chainName(chain, name);
      this.chains.set(item, chain);
      return name;
    });
    const edits =
      duplicate.keep.length > 0
        ? keepOnly(duplicate, duplicate.keep)
        : [replace(duplicate, duplicate.whenEmpty)];
    for (const edit of edits) this.edits.push(edit);
    const gaps = duplicate.gaps?.map((gap) => this.excerpts.bytes(gap).toString()) as
      [string, string, string] | undefined;
    this.addStep(duplicate.slot, {
      at: duplicate.path,
      left: lengthOf(duplicate) + sum(edits, growthOf),
      prefix,
      add,
      gaps,
    });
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
export async function optimizeEdits(
  { path, compressed, rules, index }: Transcript,
  forkPoints: ForkPoint[],
  meter: ProgressMeter,
): Promise<Edits> {
  const duplicates = (): Iterable<Duplicate> => rules.unread(index, forkPoints);
  using excerpts = await Excerpts.open(
    path,
    compressed,
    () => spansToRead(index, duplicates()),
    meter,
  );
  const writer = new ReferenceWriter(excerpts, index);
  for (const duplicate of duplicates()) {
    writer.swap(duplicate);
    await meter.advance(lengthOf(duplicate) / 8);
  }
  return writer.finish();
}
