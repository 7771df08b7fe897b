import { hash } from 'node:crypto';
import * as v from 'valibot';
import { lengthOf, type Shape, shifted, type Span, type Value } from '../jsonl/outline.ts';
import { CONTENT_NAME, type ContentName } from './content-name.ts';
import type { Copy } from './copy-table.ts';
import { type ListSpare, removeMembers, replace, type TextEdit, type TranscriptIndex } from './index.ts';

/** The top-level key of a record that says how to restore the values that Optimize emptied in it. */
export const RECIPE_KEY = 'agentStorage';
export const RECIPE_SHAPE: Shape = { always: true, source: [] };
const VERSION = 1;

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
const Written = v.strictObject({ v: v.literal(VERSION), restore: v.array(Step) });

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

function targetOf(record: Value, step: Step): Span | undefined {
  const value = record.at(...step.at);
  if ('add' in step) return value && value.kind !== 'string' && lengthOf(value) === step.left ? { start: value.start, end: value.end } : undefined;
  return value?.kind === 'string' && lengthOf(value) === 2 ? value.content : undefined;
}

/** Notes a record's recipe. Undefined if the key holds something else, in which case the line is left as it is. */
export function noteRecipe(record: Value, index: TranscriptIndex): RecipeSlot | undefined {
  const closingBrace = record.end - 1;
  const value = record.get(RECIPE_KEY);
  if (!value) return { closingBrace, recipe: undefined };
  const written: unknown = value.kind === 'object' && value.source ? JSON.parse(value.source) : undefined;
  if (!v.is(Written, written)) {
    if (v.is(v.object({ v: v.pipe(v.number(), v.gtValue(VERSION)) }), written)) index.problem = 'A newer Agent Storage optimized it.';
    return undefined;
  }
  const steps = written.restore.map((step) => ({ step, target: targetOf(record, step) }));
  const recipe = { start: value.start, end: value.end, member: removeMembers([value])[0], steps };
  index.recipes.pushHeavy(recipe, steps.length);
  return { closingBrace, recipe };
}

/** Gives a line these steps, and no key at all for none. */
export function writeRecipe({ closingBrace, recipe }: RecipeSlot, steps: Step[]): TextEdit {
  if (recipe && steps.length === 0) return replace(recipe.member, '');
  const written = JSON.stringify({ v: VERSION, restore: steps });
  if (!recipe) return { start: closingBrace, end: closingBrace, put: `,"${RECIPE_KEY}":${written}` };
  return replace(recipe, written);
}

export const namesIn = (step: Step): ContentName[] => ('add' in step ? step.add : ['text' in step ? step.text : step.numbered]);

export const isRestorable = (slot: RecipeSlot, value: Span): boolean =>
  slot.recipe?.steps.some(({ target }) => target?.start === value.start) ?? false;

/** Names a run of items by the name of all but the last, and the last. */
export const chainName = (prefix: string | undefined, item: ContentName): string => hash('sha256', `${prefix ?? ''}\n${item}`, 'base64url');

/** A file as Claude Code's Read tool shows it, less the line numbers. Both sides are JSON string content. */
export function withoutLineNumbers(numbered: Buffer, bytes: number): Buffer {
  const text = numbered.toString('latin1').replace(/(^|\\n) *\d+(?:\xe2\x86\x92|\\u2192|\\t)/g, '$1');
  return Buffer.from(text.slice(0, bytes), 'latin1');
}

/** Appends items to the index's shared lists, and returns their numbers. */
export function addListItems(index: TranscriptIndex, items: Copy[], after = -1): number[] {
  let previous = after;
  return items.map(({ start, end, fingerprint }) => (previous = index.listItems.push({ start, end, fingerprint, previous }) - 1));
}

/**
 * The parts of a list spare that come from the array's own spelling, or undefined if a recipe could not repeat it.
 * `objects` are those of its items that are objects, with offsets that count from `origin`.
 */
export function listSpelling(array: Value, objects: Span[], origin = 0): Pick<ListSpare, 'start' | 'end' | 'path' | 'gaps'> | undefined {
  if (objects.length === 0 || objects.length !== array.size) return undefined;
  const between = shifted({ start: objects[0].end, end: objects[1]?.start ?? objects[0].end }, origin);
  // Echoed items were looked at in the array that they come from.
  for (let i = array.echo?.count ?? 1; i < objects.length; i++) if (objects[i].start - objects[i - 1].end !== lengthOf(between)) return undefined;
  const gaps: ListSpare['gaps'] = [{ start: array.start, end: origin + objects[0].start }, between, { start: origin + objects.at(-1)!.end, end: array.end }];
  return { start: array.start, end: array.end, path: array.path, gaps: gaps.some((gap) => lengthOf(gap) > 1) ? gaps : undefined };
}
