import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { noise, textLines } from '../support/content.ts';
import { startMock } from './common.ts';

export const SUBAGENT_CALLS = 40;

/** A prompt with `RIG:<name>` in it makes the model call these tools, one per request, and then answer. */
function script(name, work, toolNames) {
  const file = (base) => path.join(work, base);
  const read = (base, extra) => ['Read', { file_path: file(base), ...extra }];
  const bash = (command) => ['Bash', { command, description: 'Print a log' }];
  const delegation = {
    description: 'Read the notes',
    prompt: 'RIG:notes Read every note.',
    subagent_type: 'general-purpose',
  };
  const scripts = {
    image: [read('shot3.png')],
    images: [0, 1, 2, 0].map((i) => read(`shot${i}.png`)),
    bulk: [
      bash('cat medium.log'),
      bash('cat huge.log'),
      bash('cat medium.log; sleep 1; cat medium.log; sleep 3'),
      read('big.txt', { offset: 1, limit: 300 }),
      [
        'Edit',
        { file_path: file('big.txt'), old_string: 'big line 7 ', new_string: 'edited line 7 ' },
      ],
      ['Write', { file_path: file('written.txt'), content: textLines('written', 600) }],
    ],
    delegate: [[toolNames.includes('Agent') ? 'Agent' : 'Task', delegation]],
    notes: Array.from({ length: SUBAGENT_CALLS }, (_, i) => read(`note${i}.txt`)),
    mcp: [
      ['mcp__storage__settings_set', { key: 'codexDataRetentionDays', value: 30, scope: 'global' }],
    ],
  };
  return scripts[name] ?? [];
}

export const blocksOf = ({ content }) =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content;
export const textOf = (message) =>
  blocksOf(message)
    .map((block) => block.text ?? '')
    .join('\n');
const sign = (thinking) => noise(thinking, 300).toString('base64');
const isMainRequest = (body) => body.tools?.some((tool) => tool.name === 'Read') ?? false;
const newId = (prefix) => `${prefix}_${randomUUID().replaceAll('-', '').slice(0, 24)}`;

/** Like the real API, refuses edited thinking, empty messages and images, and results without a call. */
function faultIn(messages) {
  const calls = new Set();
  if (messages.some((message) => blocksOf(message).length === 0)) return 'a message is empty';
  for (const block of messages.flatMap(blocksOf)) {
    if (block.type === 'thinking' && block.signature !== sign(block.thinking))
      return 'Invalid `signature` in `thinking` block';
    if (block.type === 'tool_use') calls.add(block.id);
    if (block.type === 'tool_result' && !calls.has(block.tool_use_id))
      return 'a tool_result has no tool_use';
    if (
      [block, ...(Array.isArray(block.content) ? block.content : [])].some(
        (part) => part.type === 'image' && !part.source?.data,
      )
    )
      return 'an image is empty';
  }
}

function contentFor(body, work) {
  const { messages } = body;
  const lastText = textOf(messages.findLast((message) => message.role === 'user'));
  if (/<summary>/.test(lastText) && !/RIG:\w+[^\n]*\s*$/.test(lastText))
    return [{ type: 'text', text: '<summary>We looked at some screenshots.</summary>' }];
  const start = messages.findLastIndex(
    (message) => message.role === 'user' && /RIG:\w+/.test(textOf(message)),
  );
  if (start < 0 || !isMainRequest(body)) return [{ type: 'text', text: 'Mock reply' }];
  const name = [...textOf(messages[start]).matchAll(/RIG:(\w+)/g)].at(-1)[1];
  const step = messages
    .slice(start)
    .flatMap(blocksOf)
    .filter((block) => block.type === 'tool_use').length;
  const call = script(
    name,
    work,
    body.tools.map((tool) => tool.name),
  )[step];
  const thinking = textLines(`thought-${name}-${step}`, step === 0 ? 400 : 5);
  return [
    ...(name.startsWith('image')
      ? [{ type: 'thinking', thinking, signature: sign(thinking) }]
      : []),
    call
      ? { type: 'tool_use', id: newId('toolu'), name: call[0], input: call[1] }
      : { type: 'text', text: `Finished ${name}.` },
  ];
}

function blockEvents(block, index) {
  const [empty, ...deltas] = {
    text: [{ text: '' }, { type: 'text_delta', text: block.text }],
    thinking: [
      { thinking: '', signature: '' },
      { type: 'thinking_delta', thinking: block.thinking },
      { type: 'signature_delta', signature: block.signature },
    ],
    tool_use: [
      { input: {} },
      { type: 'input_json_delta', partial_json: JSON.stringify(block.input) },
    ],
  }[block.type];
  return [
    { type: 'content_block_start', index, content_block: { ...block, ...empty } },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ];
}

/** A mock of the Messages API, which keeps the main requests and what it refused. */
export async function startClaudeModel(work) {
  const [requests, refusals] = [[], []];
  const mock = await startMock((url, body, reply) => {
    const route = url.split('?')[0];
    if (route !== '/v1/messages')
      return reply.json({ input_tokens: 1000 }, route.endsWith('count_tokens') ? 200 : 404);
    if (isMainRequest(body)) requests.push(body);
    const fault = faultIn(body.messages);
    if (fault) {
      refusals.push(fault);
      return reply.json(
        { type: 'error', error: { type: 'invalid_request_error', message: fault } },
        400,
      );
    }
    const content = contentFor(body, work);
    const stop = {
      stop_reason: content.at(-1).type === 'tool_use' ? 'tool_use' : 'end_turn',
      stop_sequence: null,
    };
    const message = {
      id: newId('msg'),
      type: 'message',
      role: 'assistant',
      model: body.model,
      content,
      ...stop,
      usage: { input_tokens: 1000, output_tokens: 50 },
    };
    if (!body.stream) return reply.json(message);
    reply.events([
      { type: 'message_start', message: { ...message, content: [], stop_reason: null } },
      ...content.flatMap(blockEvents),
      { type: 'message_delta', delta: stop, usage: message.usage },
      { type: 'message_stop' },
    ]);
  });
  return Object.assign(mock, { requests, refusals });
}
