import type { JsonPath, Span } from '../jsonl/outline.ts';
import type { Copy } from './copy-table.ts';
import type { Noun } from './inline-reference.ts';
import type { RecipeSlot } from './recipe.ts';

// The three forms in which Optimize can take a repeat out of a transcript.

/** A copy that can give way to a reference in its place. The span is what gives way. */
export interface InlineDuplicate extends Span {
  form: 'inline';
  noun: Noun;
  copy: Copy;
  /** Ties the reference to its place in the conversation. */
  anchor: string;
  /** No one reads it, wherever the conversation goes on from. */
  neverRead?: boolean;
}

interface RecipeDuplicate extends Span {
  slot: RecipeSlot;
  path: JsonPath;
}

/** String content that can be emptied, leaving a recipe at the end of its line. */
export interface TextDuplicate extends RecipeDuplicate {
  form: 'text';
  /** The copy that it is restored from: itself, or a text that has it with line numbers. */
  copy: Copy;
  numbered: boolean;
}

/** An array whose items all stay elsewhere or in `keep`. */
export interface ListDuplicate extends RecipeDuplicate {
  form: 'list';
  /** Its last item, in `listItems`. */
  last: number;
  keep: Span[];
  whenEmpty: '[]' | 'null';
  /** What stands before, between and after the items, unless it is just brackets and commas. */
  gaps?: [Span, Span, Span];
}

export type Duplicate = InlineDuplicate | TextDuplicate | ListDuplicate;

/** Arrays that start alike share their items, which keeps a quadratic transcript's index linear. */
export interface ListItem extends Copy {
  /** The item before it, or -1. */
  previous: number;
}
