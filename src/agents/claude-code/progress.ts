import { type KnownArray, lengthOf, LONG_TEXT, shifted, type Value } from '../../jsonl/outline.ts';
import { sum } from '../../model/collections.ts';
import { type Copy, sourceOf } from '../../transcript/copy-table.ts';
import { copyOf, noteCut, noteText, type TranscriptIndex } from '../../transcript/index.ts';
import { addListItems, listLayout } from '../../transcript/note-recipes.ts';
import { isRestorable, type RecipeSlot } from '../../transcript/recipe.ts';
import { keepOnly, type TextEdit } from '../../transcript/text-edit.ts';
import { noteContent } from './content.ts';

/** All that is needed to note an item again without reading it. Its offsets count from the start of its history. */
interface Item extends Copy {
  callIds: string[];
  /** Of this item and all before it. */
  textBytes: number;
  /** The last picture or recording up to here. */
  media: ItemMedia | undefined;
}

interface ItemMedia {
  fingerprints: number[];
  removals: TextEdit[];
  previous: ItemMedia | undefined;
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

const copyAt = (origin: number, { start, end, fingerprint }: Item): Copy => ({
  start: origin + start,
  end: origin + end,
  fingerprint,
});

function noteItem(
  value: Value,
  origin: number,
  previous: Item | undefined,
  index: TranscriptIndex,
): Item {
  const fingerprints: number[] = [];
  const earlierRemovals = index.mediaRemovals.length;
  const mediaBytes = noteContent(
    value,
    { onMedia: ({ payload }) => fingerprints.push(payload!.fingerprint) },
    index,
  );
  const removals = (): TextEdit[] =>
    index.mediaRemovals.since(earlierRemovals).map((edit) => shifted(edit, -origin));
  if (value.kind === 'object') noteText(index, copyOf(value), true, mediaBytes);
  return {
    start: value.start - origin,
    end: value.end - origin,
    fingerprint: value.fingerprint,
    callIds:
      value
        .get('message')
        ?.items('content')
        .flatMap((block) => block.label('id') ?? []) ?? [],
    textBytes: (previous?.textBytes ?? 0) + lengthOf(value) - mediaBytes,
    media:
      mediaBytes > 0
        ? { fingerprints, removals: removals(), previous: previous?.media }
        : previous?.media,
  };
}

/** Notes the items at the start of a history that the reader found to repeat an earlier one. */
function noteRepeatedItems({ start, repeatedPrefix }: Value, index: TranscriptIndex): Item[] {
  if (!repeatedPrefix) return [];
  index.provenRepeats.push({
    start,
    end: start + repeatedPrefix.length,
    source: repeatedPrefix.source.start,
  });
  const items = (repeatedPrefix.source as History).items.slice(0, repeatedPrefix.count);
  const last = items.at(-1)!;
  index.repeatedTextBytes += last.textBytes;
  for (let media = last.media; media; media = media.previous) {
    for (const fingerprint of media.fingerprints) index.media.get(fingerprint)!.copies++;
    index.mediaRemovals.push(...media.removals.map((edit) => shifted(edit, start)));
  }
  return items;
}

/** The calls that a progress record answers. Version 2.1.12 needs them in the history to show the answer. */
function answeredCalls(data: Value, items: Item[]): Item[] {
  const ids = (data.at('message', 'message')?.items('content') ?? []).flatMap(
    (block) => block.label('tool_use_id') ?? [],
  );
  return ids.flatMap((id) => items.findLast((item) => item.callIds.includes(id)) ?? []);
}

/** Makes a history its subagent's last one, and returns the number of its last item. */
function remember(
  agent: string | undefined,
  { start, repeatedPrefix }: Value,
  items: Item[],
  histories: Histories,
  index: TranscriptIndex,
): number {
  const { items: earlier = [], numbers = [] } = histories.get(agent) ?? {};
  let shared = repeatedPrefix?.source.items === earlier ? repeatedPrefix.count : 0;
  while (shared < earlier.length && earlier[shared].fingerprint === items[shared]?.fingerprint) {
    shared++;
  }
  numbers.length = shared;
  for (const number of addListItems(
    index,
    items.slice(shared).map((item) => copyAt(start, item)),
    numbers.at(-1),
  )) {
    numbers.push(number);
  }
  histories.delete(agent);
  histories.set(agent, { start, items, numbers });
  if (histories.size > MOST_HISTORIES) histories.delete(histories.keys().next().value);
  return numbers.at(-1)!;
}

function noteHistory(
  data: Value,
  history: Value,
  slot: RecipeSlot | undefined,
  histories: Histories,
  index: TranscriptIndex,
): void {
  const items = noteRepeatedItems(history, index);
  const onlyCopies: Item[] = [];
  for (const value of history.children) {
    const isOnlyCopy = !sourceOf(index.copies, copyOf(value));
    const item = noteItem(value, history.start, items.at(-1), index);
    if (value.kind !== 'object') continue;
    if (isOnlyCopy) onlyCopies.push(item);
    items.push(item);
  }
  if (lengthOf(history) < Math.min(LONG_TEXT, index.smallestCut)) return;
  const placed = (some: Item[]): Copy[] =>
    [...new Set(some)].sort((a, b) => a.start - b.start).map((item) => copyAt(history.start, item));
  const calls = answeredCalls(data, items);
  for (const edit of keepOnly(history, placed(calls))) {
    noteCut(index, edit, 'progress', edit.put, lengthOf(history));
  }
  const keep = placed([...calls, ...onlyCopies]);
  const layout =
    slot &&
    !isRestorable(slot, history) &&
    lengthOf(history) - sum(keep, lengthOf) >= LONG_TEXT &&
    listLayout(history, items, history.start);
  if (layout) {
    index.duplicates.push({
      form: 'list',
      ...layout,
      slot,
      last: remember(data.label('agentId'), history, items, histories, index),
      keep,
      whenEmpty: '[]',
    });
  }
}

/** Notes a progress record's `data`, and returns its kind. */
export function noteProgress(
  data: Value,
  slot: RecipeSlot | undefined,
  histories: Histories,
  index: TranscriptIndex,
): string {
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
