import type { Span, Value } from '../jsonl/outline.ts';

/** A stretch of a transcript and the text to put there. */
export interface TextEdit extends Span {
  put: string;
}

export const replace = ({ start, end }: Span, put: string): TextEdit => ({ start, end, put });

/** Takes all but these items out of an array. They must be in order. */
export function keepOnly(array: Span, items: Span[]): TextEdit[] {
  const starts = [array.start + 1, ...items.map((item) => item.end)];
  return starts
    .map((start, i) => ({
      start,
      end: items[i]?.start ?? array.end - 1,
      put: i > 0 && i < items.length ? ',' : '',
    }))
    .filter(({ start, end, put }) => end - start > put.length);
}

/** Takes members out of one object or array, with the commas that would be left over. They must be in order. */
export function removeMembers(members: readonly Value[]): TextEdit[] {
  let firstLeft = members[0]?.parent?.start;
  return members.map(({ before, after, end, parent }) => {
    if (before !== firstLeft) return { start: before, end, put: '' };
    firstLeft = after;
    return { start: before + 1, end: after === parent!.end - 1 ? after : after + 1, put: '' };
  });
}
