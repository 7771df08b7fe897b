import { hash } from 'node:crypto';
import * as v from 'valibot';
import type { Shape, Span } from '../jsonl/outline.ts';
import { CONTENT_NAME, type ContentName } from './content-name.ts';
import { replace, type TextEdit } from './text-edit.ts';

/** The top-level key of a record that says how to restore the values that Optimize emptied in it. */
export const RECIPE_KEY = 'agentStorage';
export const RECIPE_SHAPE: Shape = { always: true, source: [] };
export const RECIPE_VERSION = 1;

const Name = v.pipe(v.string(), v.regex(new RegExp(`^${CONTENT_NAME.source}$`)));
const At = v.array(v.union([v.string(), v.number()]));
const Size = v.pipe(v.number(), v.safeInteger(), v.minValue(0));
const Step = v.union([
  v.strictObject({
    at: At,
    /** The length of what was left in the array's place. */
    left: Size,
    /** The chain name of the items that it shares with an earlier array. */
    prefix: v.optional(v.string()),
    add: v.array(Name),
    gaps: v.optional(v.tuple([v.string(), v.string(), v.string()])),
  }),
  v.strictObject({ at: At, text: Name }),
  v.strictObject({ at: At, numbered: Name, bytes: Size }),
]);
export const WrittenRecipe = v.strictObject({
  v: v.literal(RECIPE_VERSION),
  restore: v.array(Step),
});

export type Step = v.InferOutput<typeof Step>;
export type ListStep = Extract<Step, { add: unknown }>;

/** The span is the key's value. */
export interface Recipe extends Span {
  /** The key with its value and its comma. */
  member: Span;
  /** A step has no target when an agent copied the key onto a record that was not emptied. */
  steps: { step: Step; target: Span | undefined }[];
}

/** Where a line's recipe is, or would go. */
export interface RecipeSlot {
  closingBrace: number;
  recipe: Recipe | undefined;
}

/** Gives a line these steps, and no key at all for none. */
export function writeRecipe({ closingBrace, recipe }: RecipeSlot, steps: Step[]): TextEdit {
  if (recipe && steps.length === 0) return replace(recipe.member, '');
  const written = JSON.stringify({ v: RECIPE_VERSION, restore: steps });
  if (!recipe) {
    return { start: closingBrace, end: closingBrace, put: `,"${RECIPE_KEY}":${written}` };
  }
  return replace(recipe, written);
}

export const namesIn = (step: Step): ContentName[] =>
  'add' in step ? step.add : ['text' in step ? step.text : step.numbered];

export const isRestorable = (slot: RecipeSlot, value: Span): boolean =>
  slot.recipe?.steps.some(({ target }) => target?.start === value.start) ?? false;

/** Names a run of items by the name of all but the last, and the last. */
export const chainName = (prefix: string | undefined, item: ContentName): string =>
  hash('sha256', `${prefix ?? ''}\n${item}`, 'base64url');

/** A file as Claude Code's Read tool shows it, less the line numbers. Both sides are JSON string content. */
export function withoutLineNumbers(numbered: Buffer, bytes: number): Buffer {
  const text = numbered
    .toString('latin1')
    .replace(/(^|\\n) *\d+(?:\xe2\x86\x92|\\u2192|\\t)/g, '$1');
  return Buffer.from(text.slice(0, bytes), 'latin1');
}
