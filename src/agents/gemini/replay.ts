import type { Value } from '../../jsonl/outline.ts';

/** A `content` or `result` array. */
export interface PartList {
  /** The fingerprint of each part. */
  parts: number[];
  /** The tool calls that it answers. */
  answers: string[];
  /** Where it starts, if it is a duplicate. */
  duplicate?: number;
}

export interface Message {
  type: string | undefined;
  content: PartList | undefined;
  results: Map<string | undefined, PartList | undefined>;
}

/** A journal, replayed as Gemini CLI does it. */
export interface Replay {
  messages: Map<string, Message>;
  /** Where the duplicates start that a later line took the place of. Those of rewound messages are not among them. */
  overwritten: number[];
}

type ListOf = (value: Value | undefined, message: Value) => PartList | undefined;

/** Shared by the messages that call no tool, which are most. A patch only replaces results, so this stays empty. */
const NO_RESULTS: Message['results'] = new Map();

function overwrite(replay: Replay, ...lists: (PartList | undefined)[]): void {
  for (const list of lists) {
    if (list?.duplicate !== undefined) replay.overwritten.push(list.duplicate);
  }
}

const overwriteMessage = (replay: Replay, old: Message | undefined): void =>
  overwrite(replay, old?.content, ...(old?.results.values() ?? []));

function put(replay: Replay, message: Value, listOf: ListOf): void {
  const content = listOf(message.get('content'), message);
  const calls = message.items('toolCalls');
  const results =
    calls.length === 0
      ? NO_RESULTS
      : new Map(calls.map((call) => [call.label('id'), listOf(call.get('result'), message)]));
  const id = message.label('id');
  if (id === undefined) return;
  overwriteMessage(replay, replay.messages.get(id));
  replay.messages.set(id, { type: message.label('type'), content, results });
}

function patch(replay: Replay, update: Value, listOf: ListOf): void {
  const message = replay.messages.get(update.label('id') ?? '');
  const content = listOf(update.get('content'), update);
  if (message && update.get('content')) {
    overwrite(replay, message.content);
    message.content = content;
  }
  for (const call of update.items('toolCalls')) {
    const id = call.label('id');
    const result = listOf(call.get('result'), update);
    if (message?.type !== 'gemini' || !message.results.has(id) || !call.get('result')) continue;
    overwrite(replay, message.results.get(id));
    message.results.set(id, result);
  }
}

function rewind({ messages }: Replay, id: string): void {
  const ids = [...messages.keys()];
  for (const dropped of ids.slice(Math.max(0, ids.indexOf(id)))) messages.delete(dropped);
}

/** Applies one line, and returns the name of its kind. `listOf` sees every `content` and `result` in it. */
export function replayLine(replay: Replay, record: Value, listOf: ListOf): string {
  const { messages } = replay;
  const rewindTo = record.label('$rewindTo');
  const changes = record.get('$patch');
  const settings = record.get('$set');
  if (rewindTo !== undefined) {
    rewind(replay, rewindTo);
    return '$rewindTo';
  }
  if (changes) {
    for (const update of [changes, ...changes.items('updates')]) patch(replay, update, listOf);
    for (const id of changes.items('removeIds')) messages.delete(id.text!);
    for (const { text: id } of changes.items('orderIds')) {
      const moved = messages.get(id!);
      if (moved && messages.delete(id!)) messages.set(id!, moved);
    }
    return '$patch';
  }
  if (record.label('id') !== undefined) {
    put(replay, record, listOf);
    return record.label('type') ?? 'message';
  }
  const all = (settings ?? record).get('messages');
  if (all?.kind === 'array' && settings) {
    for (const message of messages.values()) overwriteMessage(replay, message);
    messages.clear();
  }
  for (const message of all?.children ?? []) put(replay, message, listOf);
  if (!settings) return 'header';
  return all ? '$set messages' : '$set';
}

/** The results that a resume does not read, since a user message before the model's next one answers their call with the same parts. */
export function answeredResults({ messages }: Replay): PartList[] {
  const answered: PartList[] = [];
  let waiting = new Map<string | undefined, PartList | undefined>();
  for (const { type, content, results } of messages.values()) {
    if (type === 'gemini') waiting = results;
    if (type !== 'user' || !content) continue;
    for (const result of content.answers.map((id) => waiting.get(id))) {
      if (result?.parts.every((part) => content.parts.includes(part))) answered.push(result);
    }
  }
  return answered;
}
