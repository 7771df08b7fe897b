import type { Span } from '../../jsonl/outline.ts';
import { sum } from '../../model/collections.ts';
import type { ContentName } from '../../transcript/content-name.ts';
import type { TextEdit, TranscriptIndex } from '../../transcript/index.ts';
import type { InlineReference } from '../../transcript/inline-reference.ts';
import { chainName, type ListStep, type Recipe, type Step, withoutLineNumbers, writeRecipe } from '../../transcript/recipe.ts';
import { type Edit, Edits, type Excerpt, inOrder, type Spelling, spelling } from './edits.ts';
import { type Chain, extended, SpelledList } from './spelled-list.ts';

export type Find = (name: ContentName) => Excerpt | undefined;

/** Spells out what references stand for. Steps must be given in the order of the file, since a list builds on earlier ones. */
export class Speller {
  private readonly find: Find;
  private readonly chains = new Map<string | undefined, Chain>();

  constructor(find: Find) {
    this.find = find;
  }

  reference(reference: InlineReference): Spelling | undefined {
    const source = this.find(reference.content);
    return source && spelling(Buffer.from(reference.before, 'base64url'), source, Buffer.from(reference.after, 'base64url'));
  }

  step(step: Step): Spelling | undefined {
    if ('add' in step) return this.list(step);
    const source = this.find('text' in step ? step.text : step.numbered);
    if (!source || 'text' in step) return source && spelling(source);
    return { length: step.bytes, pieces: () => [withoutLineNumbers(source.from.bytes(source), step.bytes)] };
  }

  private list({ prefix, add, gaps }: ListStep): Spelling | undefined {
    let [name, chain] = [prefix, this.chains.get(prefix)];
    if (prefix !== undefined && !chain) return undefined;
    for (const content of add) {
      const item = this.find(content);
      if (!item) return undefined;
      this.chains.set((name = chainName(name, content)), (chain = extended(chain, item)));
    }
    return chain && new SpelledList(chain, gaps?.map((gap) => Buffer.from(gap)));
  }
}

/** The edit that takes these steps out of a recipe, if there are any. */
export function withoutSteps(recipe: Recipe, goes: (step: Step, target: Span | undefined) => boolean): TextEdit[] {
  const left = recipe.steps.filter(({ step, target }) => !goes(step, target)).map(({ step }) => step);
  return left.length < recipe.steps.length ? [writeRecipe({ recipe, closingBrace: NaN }, left)] : [];
}

const restored = (target: Span | undefined, put: Spelling | undefined): Edit | undefined => target && put && { start: target.start, end: target.end, put };

/** How many references Undo has to leave. */
export function countUnresolved({ references, recipes }: TranscriptIndex, find: Find): number {
  const speller = new Speller(find);
  const steps = recipes.values().flatMap((recipe) => recipe.steps);
  return sum(references, ({ content }) => Number(!find(content))) + sum(steps, ({ step, target }) => Number(!speller.step(step) && target !== undefined));
}

/** The edits that put back all that can be found. */
export function undoEdits(index: TranscriptIndex, find: Find): Edits {
  // An agent's rules make either inline references or recipes, so the two need no merging.
  return new Edits(function* () {
    const speller = new Speller(find);
    for (const reference of index.references) {
      const edit = restored(reference, speller.reference(reference));
      if (edit) yield edit;
    }
    for (const recipe of index.recipes) {
      const edits: Edit[] = [];
      const rest = withoutSteps(recipe, (step, target) => {
        const edit = restored(target, speller.step(step));
        return edit !== undefined && edits.push(edit) > 0;
      });
      yield* inOrder(edits.concat(rest));
    }
  });
}
