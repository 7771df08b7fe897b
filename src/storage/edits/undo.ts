import type { Span } from '../../jsonl/outline.ts';
import { sum } from '../../model/collections.ts';
import type { ContentName } from '../../transcript/content-name.ts';
import type { TranscriptIndex } from '../../transcript/index.ts';
import type { InlineReference } from '../../transcript/inline-reference.ts';
import {
  chainName,
  type ListStep,
  type Recipe,
  type Step,
  withoutLineNumbers,
  writeRecipe,
} from '../../transcript/recipe.ts';
import type { TextEdit } from '../../transcript/text-edit.ts';
import { type Edit, Edits, type Excerpt, inOrder, lazyBytes, type LazyBytes } from './edits.ts';
import { type Chain, extended, RestoredList } from './restored-list.ts';

export type Find = (name: ContentName) => Excerpt | undefined;

/** Works out the bytes that references stand for. Steps must be given in the order of the file, since a list builds on earlier ones. */
export class ReferenceResolver {
  private readonly find: Find;
  private readonly chains = new Map<string | undefined, Chain>();

  constructor(find: Find) {
    this.find = find;
  }

  reference(reference: InlineReference): LazyBytes | undefined {
    const source = this.find(reference.content);
    return (
      source &&
      lazyBytes(
        Buffer.from(reference.before, 'base64url'),
        source,
        Buffer.from(reference.after, 'base64url'),
      )
    );
  }

  step(step: Step): LazyBytes | undefined {
    if ('add' in step) return this.list(step);
    const source = this.find('text' in step ? step.text : step.numbered);
    if (!source || 'text' in step) return source && lazyBytes(source);
    return {
      length: step.bytes,
      pieces: () => [withoutLineNumbers(source.from.bytes(source), step.bytes)],
    };
  }

  private list({ prefix, add, gaps }: ListStep): LazyBytes | undefined {
    let name = prefix;
    let chain = this.chains.get(prefix);
    if (prefix !== undefined && !chain) return undefined;
    for (const content of add) {
      const item = this.find(content);
      if (!item) return undefined;
      name = chainName(name, content);
      chain = extended(chain, item);
      this.chains.set(name, chain);
    }
    return (
      chain &&
      new RestoredList(
        chain,
        gaps?.map((gap) => Buffer.from(gap)),
      )
    );
  }
}

/** The edit that takes these steps out of a recipe, if there are any. */
export function withoutSteps(
  recipe: Recipe,
  goes: (step: Step, target: Span | undefined) => boolean,
): TextEdit[] {
  const left = recipe.steps
    .filter(({ step, target }) => !goes(step, target))
    .map(({ step }) => step);
  return left.length < recipe.steps.length
    ? [writeRecipe({ recipe, closingBrace: NaN }, left)]
    : [];
}

const restored = (target: Span | undefined, put: LazyBytes | undefined): Edit | undefined =>
  target && put && { start: target.start, end: target.end, put };

/** How many references Undo has to leave. */
export function countUnresolved({ references, recipes }: TranscriptIndex, find: Find): number {
  const resolver = new ReferenceResolver(find);
  const steps = recipes.values().flatMap((recipe) => recipe.steps);
  return (
    sum(references, ({ content }) => Number(!find(content))) +
    sum(steps, ({ step, target }) => Number(!resolver.step(step) && target !== undefined))
  );
}

/** The edits that put back all that can be found. */
export function undoEdits(index: TranscriptIndex, find: Find): Edits {
  // An agent's rules make either inline references or recipes, so the two need no merging.
  return new Edits(function* () {
    const resolver = new ReferenceResolver(find);
    for (const reference of index.references) {
      const edit = restored(reference, resolver.reference(reference));
      if (edit) yield edit;
    }
    for (const recipe of index.recipes) {
      const edits: Edit[] = [];
      const rest = withoutSteps(recipe, (step, target) => {
        const edit = restored(target, resolver.step(step));
        if (edit) edits.push(edit);
        return edit !== undefined;
      });
      yield* inOrder(edits.concat(rest));
    }
  });
}
