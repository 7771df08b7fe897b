import { lengthOf, LONG_TEXT, type Span, type Value } from '../../jsonl/outline.ts';
import { sum } from '../../model/collections.ts';
import { sourceOf } from '../../transcript/copy-table.ts';
import { copyOf, keepOnly, noteText, noteCut, type TranscriptIndex } from '../../transcript/index.ts';
import { addListItems, isRestorable, listSpelling, type RecipeSlot } from '../../transcript/recipe.ts';
import { noteContent } from './content.ts';

/** For each subagent, the items of its last history, as numbers in `listItems`. */
export type Histories = Map<string | undefined, number[]>;

/** The calls that a progress record answers. Version 2.1.12 needs them in the history to show the answer. */
function answeredCalls(data: Value, items: readonly Value[]): Value[] {
  const ids = (data.at('message', 'message')?.items('content') ?? []).flatMap((block) => block.label('tool_use_id') ?? []);
  return [...new Set(ids.flatMap((id) => items.findLast((item) => item.labels?.includes(id)) ?? []))].sort((a, b) => a.start - b.start);
}

function noteHistory(data: Value, history: Value, slot: RecipeSlot | undefined, histories: Histories, index: TranscriptIndex): void {
  const items = history.children;
  const calls = answeredCalls(data, items);
  const keep: Span[] = [];
  for (const item of items) {
    const mediaBytes = item.children.length > 0 ? noteContent(item, {}, index) : 0;
    if (item.kind !== 'object') continue;
    const copy = copyOf(item);
    const isOnlyCopy = !sourceOf(index.copies, copy);
    noteText(index, copy, true, mediaBytes);
    if (isOnlyCopy || calls.includes(item)) keep.push(copy);
  }
  for (const edit of keepOnly(history, calls)) noteCut(index, edit, 'progress', edit.put, lengthOf(history));
  const spelling = slot && !isRestorable(slot, history) && lengthOf(history) - sum(keep, lengthOf) >= LONG_TEXT && listSpelling(history);
  if (!spelling) return;
  const earlier = histories.get(data.label('agentId')) ?? [];
  let shared = 0;
  while (shared < earlier.length && index.listItems[earlier[shared]].fingerprint === items[shared]?.fingerprint) shared++;
  earlier.length = shared;
  for (const item of addListItems(index, items.slice(shared), earlier.at(-1))) earlier.push(item);
  histories.set(data.label('agentId'), earlier);
  index.spares.push({ form: 'list', ...spelling, slot, last: earlier.at(-1)!, keep, whenEmpty: '[]' });
}

/** Notes a progress record's `data`, and returns its kind. */
export function noteProgress(data: Value, slot: RecipeSlot | undefined, histories: Histories, index: TranscriptIndex): string {
  const type = data.label('type');
  if (type === 'bash_progress') {
    data.eachLongText((text) => noteCut(index, text.content, 'bash-progress', ''));
  } else if (type === 'agent_progress') {
    const onText = (text: Value): void => noteCut(index, text.content, 'progress');
    const message = data.get('message');
    const mediaBytes = noteContent(message, { onText }, index);
    if (message?.kind === 'object') noteText(index, copyOf(message), true, mediaBytes);
    data.get('prompt')?.eachLongText(onText);
    const history = data.get('normalizedMessages');
    if (history?.kind === 'array') noteHistory(data, history, slot, histories, index);
  }
  return type ?? 'progress';
}
