import { lengthOf, LONG_TEXT, type Value } from '../../jsonl/outline.ts';
import { addCopy, sourceOf } from '../../transcript/copy-table.ts';
import { copyOf, noteCut, noteText, type TranscriptIndex } from '../../transcript/index.ts';
import { noteRecipe } from '../../transcript/note-recipes.ts';
import type { RecipeSlot } from '../../transcript/recipe.ts';
import type { TranscriptRules } from '../../transcript/rules.ts';
import { noteContent, type Visitor } from './content.ts';
import { type Histories, noteProgress } from './progress.ts';
import { CLAUDE_SHAPE } from './shape.ts';
import {
  newThinkingState,
  noteCompaction,
  noteThinking,
  thinkingAfterMedia,
  thinkingCuts,
  type ThinkingState,
} from './thinking.ts';

interface ClaudeState extends ThinkingState {
  histories: Histories;
}
type Index = TranscriptIndex<ClaudeState>;

/** A read file is compared with its numbered form in memory. */
const LONGEST_READ_FILE = 4 << 20;

/** The record types of the request log, and the key under which each repeats the conversation. */
const LOGGED_UNDER: Record<string, string | undefined> = {
  'api-request-blob': 'message',
  'api-request-shape': 'shape',
  'call-started': 'input',
};

/** Notes a string that nothing reads. `source` is the text that has it with line numbers. */
function addMirror(text: Value, slot: RecipeSlot | undefined, index: Index, source?: Value): void {
  const { start, end } = text.content;
  const isWholeString = (text.payload?.start ?? start) === start;
  if (!slot || !isWholeString || end - start < LONG_TEXT) return;
  index.duplicates.push({
    form: 'text',
    start,
    end,
    slot,
    path: text.path,
    copy: copyOf(source ?? text),
    numbered: source !== undefined,
  });
}

function noteSent(record: Value, value: Value | undefined, index: Index): void {
  const visitor: Visitor = {
    isSent: true,
    onText: (text) => noteText(index, copyOf(text), true),
    onMedia: (base64) => addCopy(index.copies, copyOf(base64), true),
  };
  if (noteContent(value, visitor, index) > 0) {
    index.state.sentMedia.push({ at: record.start, uuid: record.label('uuid') });
  }
}

function noteLogged(value: Value | undefined, slot: RecipeSlot | undefined, index: Index): void {
  const onText = (text: Value): void => {
    noteText(index, copyOf(text), false);
    addMirror(text, slot, index);
  };
  noteContent(value, { onText, onMedia: (base64) => addMirror(base64, slot, index) }, index);
}

function noteToolUseResult(
  record: Value,
  result: Value,
  slot: RecipeSlot | undefined,
  index: Index,
): void {
  const file = result.get('file');
  const onMedia = (base64: Value): void => {
    if (base64.parent !== file) return;
    addMirror(base64, slot, index);
    noteCut(index, base64.content, 'tool-output', '');
  };
  const onText = (text: Value): void => {
    noteText(index, copyOf(text), false);
    if (text.payload) return onMedia(text);
    noteCut(index, text.content, 'tool-output');
    const shown =
      text === file?.get('content')
        ? record
            .get('message')
            ?.items('content')
            .find((block) => block.get('content'))
            ?.get('content')
        : undefined;
    if (
      shown?.kind === 'string' &&
      lengthOf(shown) > lengthOf(text) &&
      lengthOf(shown) <= LONGEST_READ_FILE
    ) {
      addMirror(text, slot, index, shown);
    }
  };
  noteContent(result, { onText, onMedia }, index);
}

export const claudeRules: TranscriptRules<ClaudeState> = {
  shape: CLAUDE_SHAPE,
  hasCuts: true,
  initialState: () => ({ ...newThinkingState(), histories: new Map() }),

  note(record, line, index) {
    const type = record.label('type') ?? 'unknown';
    const slot = noteRecipe(record, index);
    if (type === 'user' || type === 'assistant' || type === 'api-request-blob') {
      noteThinking(record, type, index.state);
    }
    if (type === 'user' || type === 'assistant') {
      noteSent(record, record.get('message'), index);
      const result = record.get('toolUseResult');
      if (result) noteToolUseResult(record, result, slot, index);
    } else if (type === 'attachment') {
      for (const key of ['attachment', 'rendered']) noteSent(record, record.get(key), index);
    } else if (Object.hasOwn(LOGGED_UNDER, type)) {
      noteLogged(record.get(LOGGED_UNDER[type]!), slot, index);
    } else if (type === 'queue-operation') noteContent(record.get('content'), {}, index);
    else if (type === 'progress' && record.get('data')) {
      return noteProgress(record.get('data')!, slot, index.state.histories, index);
    } else if (type === 'system' && record.label('subtype') === 'compact_boundary') {
      index.compactions.push(line.start);
      noteCompaction(record, index.state);
    }
    return type;
  },

  knownArrays: (index) => [...index.state.histories.values()].reverse(),
  unread: (index) =>
    index.duplicates
      .values()
      .filter((duplicate) => duplicate.form === 'list' || sourceOf(index.copies, duplicate.copy)),
  afterRemovingMedia: (index) => thinkingAfterMedia(index.state),
  moreCuts: (index, options) => thinkingCuts(index.state, options),
};
