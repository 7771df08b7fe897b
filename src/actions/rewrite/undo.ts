import { lengthOf, type Span } from '../../jsonl/outline.ts';
import type { ContentName } from '../../transcript/content-name.ts';
import type { TextEdit, TranscriptIndex } from '../../transcript/index.ts';
import type { InlineReference } from '../../transcript/inline-reference.ts';
import { chainName, type ListStep, type Recipe, type Step, withoutLineNumbers, writeRecipe } from '../../transcript/recipe.ts';
import { type Edit, type Excerpt, inOrder, type Piece, type Spelling, spelling } from './edits.ts';

export type Find = (name: ContentName) => Excerpt | undefined;

/** A run of list items, as its last one and the run before. */
interface Chain {
  item: Excerpt;
  previous: Chain | undefined;
  count: number;
  bytes: number;
}

function* listPieces(last: Chain, [open, between, close]: Buffer[]): Generator<Piece> {
  const items: Excerpt[] = [];
  for (let chain: Chain | undefined = last; chain; chain = chain.previous) items.push(chain.item);
  for (const [i, item] of items.reverse().entries()) {
    yield i === 0 ? open : between;
    yield item.from.remembered(item) ?? item;
  }
  yield close;
}

/** A class, since a transcript may have a million of them. */
class Wrapped implements Spelling {
  private readonly wrapping: InlineReference;
  private readonly content: Excerpt;

  constructor(wrapping: InlineReference, content: Excerpt) {
    this.wrapping = wrapping;
    this.content = content;
  }

  get length(): number {
    return Buffer.byteLength(this.wrapping.before, 'base64url') + lengthOf(this.content) + Buffer.byteLength(this.wrapping.after, 'base64url');
  }

  pieces(): Piece[] {
    return [Buffer.from(this.wrapping.before, 'base64url'), this.content, Buffer.from(this.wrapping.after, 'base64url')];
  }
}

/** Spells out what references stand for. Steps must be given in the order of the file, since a list builds on earlier ones. */
export class Speller {
  private readonly find: Find;
  private readonly chains = new Map<string | undefined, Chain>();

  constructor(find: Find) {
    this.find = find;
  }

  reference(reference: InlineReference): Spelling | undefined {
    const source = this.find(reference.content);
    return source && new Wrapped(reference, source);
  }

  step(step: Step): Spelling | undefined {
    if ('add' in step) return this.list(step);
    const source = this.find('text' in step ? step.text : step.numbered);
    if (!source || 'text' in step) return source && spelling(source);
    return { length: step.bytes, pieces: () => [withoutLineNumbers(source.from.bytes(source), step.bytes)] };
  }

  private list({ prefix, add, gaps = ['[', ',', ']'] }: ListStep): Spelling | undefined {
    let [name, chain] = [prefix, this.chains.get(prefix)];
    if (prefix !== undefined && !chain) return undefined;
    for (const content of add) {
      const item = this.find(content);
      if (!item) return undefined;
      chain = { item, previous: chain, count: (chain?.count ?? 0) + 1, bytes: (chain?.bytes ?? 0) + lengthOf(item) };
      this.chains.set((name = chainName(name, content)), chain);
    }
    if (!chain) return undefined;
    const [last, bytes] = [chain, gaps.map((gap) => Buffer.from(gap))];
    return { length: bytes[0].length + last.bytes + (last.count - 1) * bytes[1].length + bytes[2].length, pieces: () => listPieces(last, bytes) };
  }
}

/** The edit that takes these steps out of a recipe, if there are any. */
export function withoutSteps(recipe: Recipe, goes: (step: Step, target: Span | undefined) => boolean): TextEdit[] {
  const left = recipe.steps.filter(({ step, target }) => !goes(step, target)).map(({ step }) => step);
  return left.length < recipe.steps.length ? [writeRecipe({ recipe, closingBrace: NaN }, left)] : [];
}

/** The edits that put back all that can be found, and how many references are left. */
export function undoEdits(index: TranscriptIndex, find: Find): { edits: Edit[]; unresolved: number } {
  const speller = new Speller(find);
  const edits: Edit[] = [];
  let unresolved = 0;
  const restore = (target: Span | undefined, put: Spelling | undefined): boolean => {
    if (target && put) edits.push({ start: target.start, end: target.end, put });
    else if (target) unresolved++;
    return Boolean(target && put);
  };
  for (const reference of index.references) restore(reference, speller.reference(reference));
  for (const recipe of index.recipes) edits.push(...withoutSteps(recipe, (step, target) => restore(target, speller.step(step))));
  return { edits: inOrder(edits), unresolved };
}
