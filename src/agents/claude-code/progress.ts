import { type KnownArray, lengthOf, LONG_TEXT, shifted, type Value } from '../../jsonl/outline.ts';
import { sum } from '../../model/collections.ts';
import { type Copy, sourceOf } from '../../transcript/copy-table.ts';
import { copyOf, keepOnly, noteText, noteCut, type TextEdit, type TranscriptIndex } from '../../transcript/index.ts';
import { addListItems, isRestorable, listSpelling, type RecipeSlot } from '../../transcript/recipe.ts';
import { noteContent } from './content.ts';

/** All that is needed to note an item again without reading it. Its offsets count from the start of its history. */
interface Item extends Copy {
  callIds: string[];
  media?: { bytes: number; fingerprints: number[]; removals: TextEdit[] };
}

interface History extends KnownArray {
  items: Item[];
  /** The items' numbers in `listItems`. */
  numbers: number[];
}

/** The last history of each subagent, the latest last. */
export type Histories = Map<string | undefined, History>;

/** Claude Code runs ten subagents at a time. */
const MOST_HISTORIES = 32;

function noteItem(value: Value, history: Value, index: TranscriptIndex): Item {
  const item: Item = { ...shifted(copyOf(value), -history.start), callIds: value.get('message')?.items('content').flatMap((block) => block.label('id') ?? []) ?? [] };
  const fingerprints: number[] = [];
  const earlierRemovals = index.mediaRemovals.length;
  const bytes = noteContent(value, { onMedia: ({ payload }) => fingerprints.push(payload!.fingerprint) }, index);
  if (bytes > 0) item.media = { bytes, fingerprints, removals: index.mediaRemovals.since(earlierRemovals).map((edit) => shifted(edit, -history.start)) };
  return item;
}

/** Notes the items at the start of a history that the reader found to repeat an earlier one. */
function noteEchoedItems({ start, echo }: Value, index: TranscriptIndex): Item[] {
  if (!echo) return [];
  index.echoes.push({ start, end: start + echo.length, source: echo.source.start });
  const items = (echo.source as History).items.slice(0, echo.count);
  index.repeatedTextBytes += sum(items, (item) => lengthOf(item) - (item.media?.bytes ?? 0));
  for (const { media } of items.filter((item) => item.media)) {
    for (const fingerprint of media!.fingerprints) index.media.get(fingerprint)!.copies++;
    for (const edit of media!.removals) index.mediaRemovals.push(shifted(edit, start));
  }
  return items;
}

/** The calls that a progress record answers. Version 2.1.12 needs them in the history to show the answer. */
function answeredCalls(data: Value, items: Item[]): Item[] {
  const ids = (data.at('message', 'message')?.items('content') ?? []).flatMap((block) => block.label('tool_use_id') ?? []);
  return ids.flatMap((id) => items.findLast((item) => item.callIds.includes(id)) ?? []);
}

/** Makes a history its subagent's last one, and returns the number of its last item. */
function remember(agent: string | undefined, { start }: Value, items: Item[], histories: Histories, index: TranscriptIndex): number {
  const { items: earlier = [], numbers = [] } = histories.get(agent) ?? {};
  let shared = 0;
  while (shared < earlier.length && earlier[shared].fingerprint === items[shared]?.fingerprint) shared++;
  numbers.length = shared;
  for (const number of addListItems(index, items.slice(shared).map((item) => shifted(item, start)), numbers.at(-1))) numbers.push(number);
  histories.delete(agent);
  histories.set(agent, { start, items, numbers });
  if (histories.size > MOST_HISTORIES) histories.delete(histories.keys().next().value);
  return numbers.at(-1)!;
}

function noteHistory(data: Value, history: Value, slot: RecipeSlot | undefined, histories: Histories, index: TranscriptIndex): void {
  const items = noteEchoedItems(history, index);
  const onlyCopies: Item[] = [];
  for (const value of history.children) {
    const item = noteItem(value, history, index);
    if (value.kind !== 'object') continue;
    const copy = copyOf(value);
    if (!sourceOf(index.copies, copy)) onlyCopies.push(item);
    noteText(index, copy, true, item.media?.bytes);
    items.push(item);
  }
  const placed = (some: Item[]): Copy[] => [...new Set(some)].sort((a, b) => a.start - b.start).map((item) => shifted(item, history.start));
  const calls = answeredCalls(data, items);
  for (const edit of keepOnly(history, placed(calls))) noteCut(index, edit, 'progress', edit.put, lengthOf(history));
  const keep = placed([...calls, ...onlyCopies]);
  const spelling = slot && !isRestorable(slot, history) && lengthOf(history) - sum(keep, lengthOf) >= LONG_TEXT && listSpelling(history, items, history.start);
  if (spelling) index.spares.push({ form: 'list', ...spelling, slot, last: remember(data.label('agentId'), history, items, histories, index), keep, whenEmpty: '[]' });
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
