import { LABEL, lengthOf, LONG_TEXT, type Shape, type Value } from '../../jsonl/outline.ts';
import { copyOf, type TranscriptIndex } from '../../transcript/index.ts';
import { addListItems, listLayout, noteRecipe } from '../../transcript/note-recipes.ts';
import { RECIPE_KEY, RECIPE_SHAPE, type RecipeSlot } from '../../transcript/recipe.ts';
import type { TranscriptRules } from '../../transcript/rules.ts';
import { noteParts, PARTS } from './parts.ts';
import { answeredResults, type PartList, type Replay, replayLine } from './replay.ts';
import { isLegacyChat, isTyped } from './sessions.ts';

interface JournalState extends Replay {
  hasHeader: boolean;
  hasTitle: boolean;
  /** Whether the last resume was by a version that patches. Older ones send a result even when it is answered. */
  isPatching: boolean;
}

const MESSAGE_KEYS = {
  id: LABEL,
  type: LABEL,
  content: PARTS,
  toolCalls: { items: { keys: { id: LABEL, result: PARTS } } },
};
const MESSAGES: Shape = { always: true, items: { keys: MESSAGE_KEYS } };
const SHAPE: Shape = {
  keys: {
    ...MESSAGE_KEYS,
    $set: { always: true, keys: { messages: MESSAGES } },
    $patch: {
      always: true,
      keys: {
        ...MESSAGE_KEYS,
        updates: MESSAGES,
        removeIds: { items: LABEL },
        orderIds: { items: LABEL },
      },
    },
    $rewindTo: LABEL,
    sessionId: LABEL,
    messages: MESSAGES,
    [RECIPE_KEY]: RECIPE_SHAPE,
  },
};

function noteList(
  array: Value,
  message: Value,
  slot: RecipeSlot | undefined,
  index: TranscriptIndex<JournalState>,
): PartList {
  noteParts(array, index);
  const parts = array.children;
  const list: PartList = {
    parts: parts.map((part) => part.fingerprint),
    answers: parts.flatMap((part) => part.get('functionResponse')?.label('id') ?? []),
  };
  // The CLI takes the title from the first copy of the first typed message, overwritten or not.
  const isTitle =
    !index.state.hasTitle &&
    message.label('type') === 'user' &&
    isTyped(parts.map((part) => part.label('text') ?? '').join(''));
  index.state.hasTitle ||= isTitle;
  const layout =
    slot &&
    !isTitle &&
    lengthOf(array) >= LONG_TEXT &&
    listLayout(
      array,
      parts.filter((part) => part.kind === 'object'),
    );
  if (layout) {
    const whenEmpty = array.key === 'result' ? 'null' : '[]';
    index.duplicates.push({
      form: 'list',
      ...layout,
      slot,
      last: addListItems(index, parts.map(copyOf)).at(-1)!,
      keep: [],
      whenEmpty,
    });
    list.duplicate = array.start;
  }
  return list;
}

export const geminiRules: TranscriptRules<JournalState> = {
  shape: SHAPE,
  hasCuts: false,
  isDocument: isLegacyChat,
  initialState: () => ({
    messages: new Map(),
    overwritten: [],
    hasHeader: false,
    hasTitle: false,
    isPatching: false,
  }),

  note(record, _line, index) {
    const slot = noteRecipe(record, index);
    const kind = replayLine(index.state, record, (array, message) =>
      array?.kind === 'array' ? noteList(array, message, slot, index) : undefined,
    );
    index.state.hasHeader ||= record.label('sessionId') !== undefined;
    if (kind === '$patch' || kind === 'header') index.state.isPatching = kind === '$patch';
    return kind;
  },

  unknown: ({ state }) => (state.hasHeader ? undefined : 'It has no Gemini CLI chat header.'),

  unread({ duplicates, listItems, state }) {
    const surviving = new Set(
      [...state.messages.values()].flatMap((message) => message.content?.parts ?? []),
    );
    const survives = (item: number): boolean => {
      while (item >= 0 && surviving.has(listItems[item].fingerprint)) {
        item = listItems[item].previous;
      }
      return item < 0;
    };
    const overwritten = new Set(state.overwritten);
    const answered = new Set(
      state.isPatching ? answeredResults(state).map((list) => list.duplicate) : [],
    );
    return duplicates
      .values()
      .filter(
        (duplicate) =>
          answered.has(duplicate.start) ||
          (overwritten.has(duplicate.start) &&
            duplicate.form === 'list' &&
            survives(duplicate.last)),
      );
  },
};
