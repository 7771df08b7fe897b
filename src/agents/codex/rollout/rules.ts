import {
  LABEL,
  lengthOf,
  LONG_TEXT,
  MEDIA,
  type Shape,
  type Value,
} from '../../../jsonl/outline.ts';
import { addCopy, type Copy, sourceOf } from '../../../transcript/copy-table.ts';
import type { InlineDuplicate } from '../../../transcript/duplicate.ts';
import { copyOf, noteText, type TranscriptIndex } from '../../../transcript/index.ts';
import {
  type Noun,
  parseReference,
  REFERENCE_START,
} from '../../../transcript/inline-reference.ts';
import { nounFor, removedNote } from '../../../transcript/media.ts';
import type { TranscriptRules } from '../../../transcript/rules.ts';
import { replace } from '../../../transcript/text-edit.ts';
import { anchorsOf } from './anchors.ts';
import {
  isUserMessage,
  isWithin,
  type Mark,
  readFrom,
  RECENT_TURNS,
  startsTurn,
  withRecentTurns,
} from './cut-points.ts';
import { type Head, HEAD_KEYS, headOf, NOT_A_ROLLOUT } from './head.ts';
import { printedMediaRemovals } from './printed-media.ts';
import {
  MODEL_PLACEHOLDER,
  noteGeneratedImage,
  notePartMedia,
  noteShown,
  PARTS,
  SHOWN_KEYS,
  shownCopyOf,
} from './shown.ts';

export interface RolloutState {
  head?: Head;
  marks: Mark[];
}
type Index = TranscriptIndex<RolloutState>;

/** A part with more than this around its base64 is not one that we know. */
const LONGEST_WRAPPING = 1024;

const MODEL_ITEMS: Shape = {
  always: true,
  items: {
    keys: {
      type: LABEL,
      id: LABEL,
      call_id: LABEL,
      content: PARTS,
      output: SHOWN_KEYS.output,
      result: MEDIA,
    },
  },
};

const SHAPE: Shape = {
  keys: {
    timestamp: LABEL,
    type: LABEL,
    payload: {
      always: true,
      keys: {
        ...SHOWN_KEYS,
        item: { keys: SHOWN_KEYS },
        replacement_history: MODEL_ITEMS,
        guardian_history: MODEL_ITEMS,
        num_turns: LABEL,
        ...HEAD_KEYS,
      },
    },
  },
};

/** Where a copy lies in its record. `place` is a part, or a string member of the item. */
interface Spot {
  record: Value;
  item: Value;
  place: Value;
  neverRead?: boolean;
}

function addDuplicate(
  { record, item, place, neverRead }: Spot,
  noun: Noun,
  copy: Copy,
  index: Index,
): void {
  const { start, end } = noun === 'text' ? copy : place;
  if (lengthOf(copy) < LONG_TEXT || end - start - lengthOf(copy) > LONGEST_WRAPPING) return;
  index.duplicates.push({
    form: 'inline',
    start,
    end,
    noun,
    copy,
    anchor: anchorsOf(record, item, place, noun !== 'text')[0],
    neverRead,
  });
}

function noteReference(
  { record, item, place, neverRead }: Spot,
  text: Value,
  index: Index,
): boolean {
  if (!text.source?.startsWith(REFERENCE_START)) return false;
  const referent = parseReference(text.source, anchorsOf(record, item, place, place !== text));
  if (!referent || (referent.noun !== 'text' && place === text)) return false;
  const { start, end } = referent.noun === 'text' ? text.content : place;
  const { noun, content, before, after } = referent;
  index.references.push({ noun, content, before, after, start, end, neverRead });
  if (referent.noun !== 'text') {
    index.mediaRemovals.push(replace(place, MODEL_PLACEHOLDER(removedNote(referent.noun))));
  }
  return true;
}

function noteModelText(spot: Spot, text: Value, maySwap: boolean, index: Index): void {
  if (noteReference(spot, text, index)) return;
  const printed =
    text.source && spot.place.parent?.key === 'output' ? printedMediaRemovals(text) : [];
  index.mediaRemovals.push(...printed);
  if (!text.fingerprint || printed.length > 0) return;
  const copy = copyOf(text);
  if (maySwap && sourceOf(index.copies, copy)) addDuplicate(spot, 'text', copy, index);
  noteText(index, copy, true);
}

/** Notes an item that the model is sent. Its first copy of anything stays, and so do messages where they were written. */
function noteModelItem(record: Value, item: Value, isCompacted: boolean, index: Index): void {
  for (const member of item.children) {
    if (member.key === 'result') noteGeneratedImage(item, index);
    if (member.key !== 'content' && member.key !== 'output') continue;
    if (member.kind === 'string') {
      noteModelText({ record, item, place: member }, member, true, index);
    }
    for (const place of member.children) {
      if (place.children.length === 0) continue;
      const media = notePartMedia(place, MODEL_PLACEHOLDER, index);
      const text = place.get('text');
      if (media && addCopy(index.copies, media.payload, true)) {
        addDuplicate({ record, item, place }, nounFor(media.mime), media.payload, index);
      }
      if (text && !media) {
        noteModelText({ record, item, place }, text, isCompacted || member.key === 'output', index);
      }
    }
  }
}

function noteEvent(record: Value, payload: Value, at: number, index: Index): string | undefined {
  const item = payload.get('item') ?? payload;
  const type = item.label('type');
  const { marks } = index.state;
  if (startsTurn(type)) marks.push({ kind: 'turn', at });
  else if (isUserMessage(type)) marks.push({ kind: 'message', at });
  else if (type === 'thread_rolled_back') {
    marks.push({ kind: 'rollback', at, turns: payload.integer('num_turns') ?? Infinity });
  }
  noteShown(item, index, (text, isRepeat) => {
    // The UI shows a command's aggregated output. Some versions store it up to twice more.
    const isUnread = text.key === 'stdout' || (text.key === 'formatted_output' && item !== payload);
    if (!isUnread || !item.get('aggregated_output')) return;
    const spot = { record, item, place: text, neverRead: true };
    if (isRepeat) addDuplicate(spot, 'text', shownCopyOf(text), index);
    else noteReference(spot, text, index);
  });
  return type;
}

function noteCompaction(record: Value, payload: Value, at: number, index: Index): void {
  index.compactions.push(at);
  // Without a replacement history, Codex goes on reading what came before.
  if (payload.get('replacement_history')?.kind === 'array') {
    index.state.marks.push({ kind: 'compaction', at });
  }
  for (const item of payload.items('replacement_history')) noteModelItem(record, item, true, index);
  for (const item of payload.items('guardian_history')) {
    for (const part of [...item.items('content'), ...item.items('output')]) {
      notePartMedia(part, MODEL_PLACEHOLDER, index);
    }
  }
}

export const codexRules: TranscriptRules<RolloutState> = {
  shape: SHAPE,
  hasCuts: true,
  initialState: () => ({ marks: [] }),

  note(record, line, index) {
    const type = record.label('type') ?? 'unknown';
    const payload = record.get('payload');
    if (index.records === 0) index.state.head = headOf(record);
    if (!payload) return type;
    if (type === 'event_msg') return noteEvent(record, payload, line.start, index) ?? type;
    if (type === 'compacted') noteCompaction(record, payload, line.start, index);
    if (type !== 'response_item') return type;
    noteModelItem(record, payload, false, index);
    return payload.label('type') ?? type;
  },

  forkOf: ({ state }) => state.head?.forkedFrom,

  unknown({ state: { head } }) {
    if (!head) return NOT_A_ROLLOUT;
    return head.historyMode === 'legacy' || head.historyMode === 'paginated'
      ? undefined
      : `Its history mode (${head.historyMode}) is newer than we know.`;
  },

  unread({ duplicates, state: { marks }, length }, forkPoints) {
    if (duplicates.length === 0) return duplicates;
    const read = [{ offset: length, turnsBack: RECENT_TURNS }, ...forkPoints]
      .flatMap((point) => withRecentTurns(marks, point))
      .map((cut) => readFrom(marks, cut));
    return duplicates
      .values()
      .filter(
        (duplicate) => (duplicate as InlineDuplicate).neverRead || !isWithin(read, duplicate),
      );
  },

  readsReferences({ references, state: { marks }, length }, forkPoints) {
    if (references.length === 0) return false;
    const read = [length, ...forkPoints.map(({ offset }) => offset)].map((cut) =>
      readFrom(marks, cut),
    );
    return references
      .values()
      .some((reference) => !reference.neverRead && isWithin(read, reference));
  },
};
