// What the pass over a transcript notes of recipes, and of the lists that could get one.
import * as v from 'valibot';
import { lengthOf, shifted, type Span, type Value } from '../jsonl/outline.ts';
import type { Copy } from './copy-table.ts';
import type { ListDuplicate } from './duplicate.ts';
import type { TranscriptIndex } from './index.ts';
import { RECIPE_KEY, RECIPE_VERSION, type RecipeSlot, type Step, WrittenRecipe } from './recipe.ts';
import { removeMembers } from './text-edit.ts';

function targetOf(record: Value, step: Step): Span | undefined {
  const value = record.at(...step.at);
  if ('add' in step) {
    return value && value.kind !== 'string' && lengthOf(value) === step.left
      ? { start: value.start, end: value.end }
      : undefined;
  }
  return value?.kind === 'string' && lengthOf(value) === 2 ? value.content : undefined;
}

/** Notes a record's recipe. Undefined if the key holds something else, in which case the line is left as it is. */
export function noteRecipe(record: Value, index: TranscriptIndex): RecipeSlot | undefined {
  const closingBrace = record.end - 1;
  const value = record.get(RECIPE_KEY);
  if (!value) return { closingBrace, recipe: undefined };
  const written: unknown =
    value.kind === 'object' && value.source ? JSON.parse(value.source) : undefined;
  if (!v.is(WrittenRecipe, written)) {
    if (v.is(v.object({ v: v.pipe(v.number(), v.gtValue(RECIPE_VERSION)) }), written)) {
      index.problem = 'A newer Agent Storage optimized it.';
    }
    return undefined;
  }
  const steps = written.restore.map((step) => ({ step, target: targetOf(record, step) }));
  const recipe = { start: value.start, end: value.end, member: removeMembers([value])[0], steps };
  index.recipes.pushHeavy(recipe, steps.length);
  return { closingBrace, recipe };
}

/** Appends items to the index's shared lists, and returns their numbers. */
export function addListItems(index: TranscriptIndex, items: Copy[], after = -1): number[] {
  let previous = after;
  return items.map(({ start, end, fingerprint }) => {
    index.listItems.push({ start, end, fingerprint, previous });
    previous = index.listItems.length - 1;
    return previous;
  });
}

/**
 * The parts of a list duplicate that come from the array's own punctuation, or undefined if a recipe could not repeat it.
 * `objects` are those of its items that are objects, with offsets that count from `origin`.
 */
export function listLayout(
  array: Value,
  objects: Span[],
  origin = 0,
): Pick<ListDuplicate, 'start' | 'end' | 'path' | 'gaps'> | undefined {
  if (objects.length === 0 || objects.length !== array.size) return undefined;
  const between = shifted(
    { start: objects[0].end, end: objects[1]?.start ?? objects[0].end },
    origin,
  );
  // The items of a repeated prefix were looked at in the array that they come from.
  for (let i = array.repeatedPrefix?.count ?? 1; i < objects.length; i++) {
    if (objects[i].start - objects[i - 1].end !== lengthOf(between)) return undefined;
  }
  const gaps: ListDuplicate['gaps'] = [
    { start: array.start, end: origin + objects[0].start },
    between,
    { start: origin + objects.at(-1)!.end, end: array.end },
  ];
  return {
    start: array.start,
    end: array.end,
    path: array.path,
    gaps: gaps.some((gap) => lengthOf(gap) > 1) ? gaps : undefined,
  };
}
