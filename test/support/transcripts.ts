import fs from 'node:fs';
import path from 'node:path';
import { threadId, uuid } from './content.ts';

const TIME = '2026-03-01T10:00:00.000Z';

/** Appends records to a file, so that one of any size can be made, or added to later. */
class Writer {
  written = 0;

  constructor(file) {
    this.file = file;
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, '');
  }

  append(...records) {
    const text = records.map((record) => `${JSON.stringify(record)}\n`).join('');
    fs.appendFileSync(this.file, text);
    this.written += Buffer.byteLength(text);
    return this;
  }
}

export const imagePart = (data) => ({
  type: 'input_image',
  image_url: `data:image/png;base64,${data}`,
  detail: 'high',
});

/** A rollout in the shape that Codex writes. */
export class Rollout extends Writer {
  retained = [];
  items = 0;

  constructor(
    root,
    {
      number = 1,
      legacy = false,
      base,
      parent,
      cwd = '/projects/app',
      source = 'vscode',
      archived = false,
      version = '0.177.4',
      instructions = 'You are Codex.',
    } = {},
  ) {
    const id = threadId(number);
    super(
      path.join(
        root,
        archived ? 'archived_sessions' : 'sessions/2026/03/01',
        `rollout-2026-03-01T10-00-00-${id}.jsonl`,
      ),
    );
    this.id = id;
    this.legacy = legacy;
    this.ordinal = base?.ordinal ?? 0;
    this.retained = [...(base?.retained ?? [])];
    this.add([
      'session_meta',
      {
        id,
        forked_from_id: base?.id,
        timestamp: TIME,
        cwd,
        originator: source === 'vscode' ? 'codex_vscode' : 'codex_cli_rs',
        cli_version: version,
        source: parent
          ? { subagent: { thread_spawn: { parent_thread_id: parent, depth: 1 } } }
          : source,
        model_provider: 'mock',
        base_instructions: { text: instructions },
        history_mode: legacy ? 'legacy' : 'paginated',
        history_base: base && {
          thread_id: base.id,
          end_ordinal_exclusive: base.ordinal,
          end_byte_offset: fs.statSync(base.file).size,
        },
      },
    ]);
  }

  add(...records) {
    return this.append(
      ...records.map(([type, payload]) => ({
        timestamp: TIME,
        ordinal: this.legacy ? undefined : this.ordinal++,
        type,
        payload,
      })),
    );
  }

  message(role, content) {
    return { type: 'message', id: `msg_${this.id}_${++this.items}`, role, content };
  }

  inTurn(...records) {
    const turn_id = uuid(`${this.id}${++this.items}`, 7);
    const shown = ([type, payload]) =>
      type === 'item'
        ? ['event_msg', { type: 'item_completed', thread_id: this.id, turn_id, item: payload }]
        : [type, payload];
    return this.add(['event_msg', { type: 'task_started', turn_id }], ...records.map(shown), [
      'event_msg',
      { type: 'task_complete', turn_id, last_agent_message: null },
    ]);
  }

  /** A message with pasted pictures, which the UI keeps a copy of, or attached ones, which it does not. */
  turn(text, pictures = [], { attached = false, output } = {}) {
    const message = this.message('user', [
      ...pictures.map(imagePart),
      { type: 'input_text', text },
    ]);
    this.retained.push(message);
    const urls = attached ? [] : pictures.map((data) => imagePart(data).image_url);
    const content = [
      ...urls.map((image_url) => ({ type: 'image', image_url })),
      { type: 'text', text, text_elements: [] },
    ];
    const shown = this.legacy
      ? ['event_msg', { type: 'user_message', message: text, images: urls }]
      : ['item', { type: 'UserMessage', id: message.id, content }];
    return this.inTurn(
      ['response_item', message],
      shown,
      ...(output === undefined ? [] : this.command(output)),
      ['response_item', this.message('assistant', [{ type: 'output_text', text: 'Done.' }])],
    );
  }

  /** One command's output, four times over, as Codex 0.153 stores it. */
  command(output) {
    const call_id = `call_${this.id}_${++this.items}`;
    const item = {
      type: 'CommandExecution',
      id: call_id,
      command: ['make'],
      status: 'completed',
      stdout: output,
      stderr: '',
      aggregated_output: output,
      formatted_output: output,
    };
    return [
      [
        'response_item',
        { type: 'function_call', name: 'exec_command', arguments: '{"cmd":"make"}', call_id },
      ],
      ['item', item],
      ['response_item', { type: 'function_call_output', call_id, output }],
    ];
  }

  compact() {
    const replacement_history = [
      ...this.retained,
      { type: 'compaction', encrypted_content: 'summary' },
    ];
    return this.inTurn(['compacted', { message: '', replacement_history }]);
  }

  /** Rounds of pictures and a compaction, and then two quiet turns. */
  withRepeats(pictures, compactions = 4) {
    this.turn('Look at these.', pictures);
    for (let i = 0; i < compactions; i++) this.compact().turn(`Go on, ${i}.`);
    return this.turn('Thanks.');
  }
}

const imageBlock = (data) => ({
  type: 'image',
  source: { type: 'base64', data, media_type: 'image/png' },
});

const numbered = (text) =>
  text
    .split('\n')
    .map((line, i) => `${String(i + 1).padStart(6)}→${line}`)
    .join('\n');
const readFile = (content) => ({
  type: 'text',
  file: { filePath: '/a', content, numLines: 1, startLine: 1, totalLines: 1 },
});

/** A transcript in the shape that Claude Code writes. */
export class ClaudeTranscript extends Writer {
  last = null;
  count = 0;

  constructor(
    home,
    { number = 1, version = '2.1.358', cwd = '/projects/app', entrypoint = 'cli', parent } = {},
  ) {
    const id = parent ? `agent-a${number}` : uuid(`claude ${number}`);
    super(
      path.join(
        home,
        '.claude/projects',
        cwd.replace(/[^a-zA-Z0-9]/g, '-'),
        parent ? `${parent}/subagents` : '',
        `${id}.jsonl`,
      ),
    );
    this.id = id;
    this.common = { cwd, sessionId: parent ?? id, version, entrypoint, timestamp: TIME };
  }

  chain(type, fields) {
    const parentUuid = this.last;
    this.last = uuid(`${this.id} ${++this.count}`);
    return this.append({ parentUuid, ...this.common, type, ...fields, uuid: this.last });
  }

  user(content, fields) {
    return this.chain('user', { message: { role: 'user', content }, ...fields });
  }

  assistant(block) {
    return this.chain('assistant', { message: { role: 'assistant', content: [block] } });
  }

  turn(text, { picture, output, file, thinking } = {}) {
    this.user(text);
    if (thinking) this.assistant({ type: 'thinking', thinking, signature: 'signed' });
    const tool = (name, content, toolUseResult) => {
      const id = `toolu_${this.count}`;
      const result = [{ tool_use_id: id, type: 'tool_result', content }];
      this.assistant({ type: 'tool_use', id, name, input: {} }).user(result, { toolUseResult });
      this.append({
        type: 'api-request-blob',
        hash: id,
        message: { role: 'user', content: result },
      });
    };
    if (picture)
      tool('Read', [imageBlock(picture)], {
        type: 'image',
        file: { base64: picture, type: 'image/png' },
      });
    if (output) tool('Bash', output, { stdout: output, stderr: '' });
    if (file) tool('Read', numbered(file), readFile(file));
    return this.assistant({ type: 'text', text: 'Done.' });
  }

  /** A subagent's own record of the files that it read. */
  reads(files) {
    this.user('Read them.');
    for (const [i, file] of files.entries()) {
      this.assistant({
        type: 'tool_use',
        id: `toolu_${i}`,
        name: 'Read',
        input: { file_path: `/note${i}` },
      });
      this.user([{ tool_use_id: `toolu_${i}`, type: 'tool_result', content: numbered(file) }], {
        toolUseResult: readFile(file),
      });
    }
    return this;
  }

  /** Version 2.1.12 repeats the subagent's whole history in each progress record. */
  delegate(results) {
    const { call } = this.subagent();
    for (const result of results) call(result);
    return this.assistant({ type: 'text', text: 'Delegated.' });
  }

  /** One that makes its calls when it is told to. */
  subagent() {
    this.user('Delegate it.');
    const [agentId, history] = [`a${this.count}`, []];
    const progress = (type, block, fields) => {
      const reply = type === 'assistant' && {
        id: `msg_${this.count}`,
        type: 'message',
        model: 'claude',
        stop_reason: null,
        usage: { input_tokens: 1000, output_tokens: 50 },
      };
      const message = {
        type,
        message: { ...reply, role: type, content: [block] },
        uuid: uuid(`${this.id} ${++this.count}`),
        timestamp: TIME,
        ...fields,
      };
      history.push(message);
      this.append({
        parentUuid: this.last,
        ...this.common,
        type: 'progress',
        data: { message, normalizedMessages: history, type: 'agent_progress', agentId },
        uuid: message.uuid,
      });
    };
    const call = (result) => {
      const i = history.length / 2;
      progress('assistant', {
        type: 'tool_use',
        id: `toolu_${agentId}_${i}`,
        name: 'Read',
        input: { file_path: `/note${i}` },
      });
      progress(
        'user',
        {
          tool_use_id: `toolu_${agentId}_${i}`,
          type: 'tool_result',
          content: result.picture ? [imageBlock(result.picture)] : numbered(result),
        },
        result.picture ? {} : { toolUseResult: readFile(result) },
      );
    };
    return { call, history };
  }

  compact() {
    this.last = null;
    return this.chain('system', {
      subtype: 'compact_boundary',
      compactMetadata: { trigger: 'manual' },
    }).user('A summary.', { isCompactSummary: true });
  }
}

/** A journal in the shape that Gemini CLI writes. */
export class GeminiJournal extends Writer {
  messages = [];

  constructor(home, { number = 1, project = '/projects/app', updated = TIME } = {}) {
    const id = uuid(`gemini ${number}`);
    const folder = path.join(home, '.gemini/tmp', path.basename(project));
    super(path.join(folder, 'chats', `session-2026-03-01T10-00-${id.slice(0, 8)}.jsonl`));
    fs.writeFileSync(path.join(folder, '.project_root'), project);
    this.id = id;
    this.append({
      sessionId: id,
      projectHash: 'hash',
      startTime: TIME,
      lastUpdated: updated,
      kind: 'main',
    });
  }

  message(type, content, fields) {
    this.messages.push({
      id: uuid(`${this.id} ${this.messages.length}`),
      timestamp: TIME,
      type,
      content,
      ...fields,
    });
    return this.append(this.messages.at(-1));
  }

  turn(text, { picture, output = 'Read.' } = {}) {
    const id = `call_${this.messages.length}`;
    const result = [
      {
        functionResponse: {
          id,
          name: 'read_file',
          response: { output },
          parts: picture && [{ inlineData: { data: picture, mimeType: 'image/png' } }],
        },
      },
    ];
    return this.message('user', [{ text }])
      .message('gemini', '', { toolCalls: [{ id, name: 'read_file', args: {}, result }] })
      .message('user', result)
      .message('gemini', 'Done.');
  }

  /** As 0.72 resumes, or with `whole`, as 0.61 does. */
  resume(whole = false) {
    const updates = this.messages
      .filter((message) => message.toolCalls)
      .map(({ id, toolCalls }) => ({
        id,
        toolCalls: toolCalls.map((call) => ({ id: call.id, result: call.result })),
      }));
    return this.append(whole ? { $set: { messages: this.messages } } : { $patch: { updates } });
  }
}
