import fs from 'node:fs';
import path from 'node:path';
import Sqlite from 'better-sqlite3';
import { dataUrl, png } from '../support/content.ts';
import { tempFolder } from '../support/home.ts';
import { Child, minimalEnv, startMock } from './common.ts';
import { codexBinary } from './versions.ts';

/** A prompt that makes the mock model answer with this item. */
export const emit = (item) => `EMIT ${JSON.stringify(item)}`;
export const callTool = (name, args, namespace) =>
  emit({ type: 'function_call', name, namespace, arguments: JSON.stringify(args) });

const unique = (prefix) => `${prefix}_${process.hrtime.bigint()}`;
const summary = () => ({ type: 'compaction', encrypted_content: unique('summary') });

function modelAnswer(input) {
  if (input.some((item) => item.type === 'compaction_trigger')) return summary();
  const order =
    input.at(-1)?.role === 'user' &&
    input.at(-1).content.find((part) => part.text?.startsWith('EMIT '));
  if (order) return { call_id: unique('call'), ...JSON.parse(order.text.slice(5)) };
  return {
    type: 'message',
    role: 'assistant',
    id: unique('msg'),
    content: [{ type: 'output_text', text: 'Done.' }],
  };
}

// Only a provider called "OpenAI" gets the compaction that real users get, which copies their images.
const config = (url) => `model = "gpt-5.5"
model_provider = "mock"
approval_policy = "never"
sandbox_mode = "danger-full-access"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false
features.apps = false

[model_providers.mock]
name = "OpenAI"
base_url = "${url}/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`;

/** The real Codex, as an app-server on the home `<home>/.codex` and a mock model. */
export class Codex {
  requests = [];
  lastId = 0;

  static async start(version, home, extraConfig = '') {
    const codex = new Codex();
    codex.mock = await startMock((url, { input }, reply) => {
      if (url.endsWith('/compact'))
        return reply.json({ output: [...input.filter((item) => item.role === 'user'), summary()] });
      if (!url.endsWith('/responses')) return reply.json({}, 404);
      codex.requests.push(input);
      const response = {
        id: unique('resp'),
        usage: { input_tokens: 100, output_tokens: 10, total_tokens: 110 },
      };
      reply.events([
        { type: 'response.created', response },
        { type: 'response.output_item.done', item: modelAnswer(input) },
        { type: 'response.completed', response },
      ]);
    });
    const [root, project] = ['.codex', 'project'].map((name) => path.join(home, name));
    for (const folder of [root, project]) fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(path.join(root, 'config.toml'), config(codex.mock.url) + extraConfig);
    codex.project = project;
    codex.spawn = (...args) =>
      new Child([codexBinary(version), ...args], {
        cwd: project,
        env: { ...minimalEnv(home), CODEX_HOME: root },
      });
    codex.child = codex.spawn('app-server');
    await codex.call('initialize', {
      clientInfo: { name: 'codex_vscode', version: '0.0.0' },
      capabilities: { experimentalApi: true },
    });
    codex.child.send({ method: 'initialized' });
    return codex;
  }

  async call(method, params) {
    const id = ++this.lastId;
    const replied = this.child.next(method, (message) => message.id === id && !message.method);
    this.child.send({ id, method, params });
    const { error, result } = await replied;
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  async untilTurnEnds(method, params) {
    const ended = this.child.next(
      method,
      (message) =>
        message.method === 'turn/completed' && message.params.threadId === params.threadId,
    );
    const [
      {
        params: { turn },
      },
    ] = await Promise.all([ended, this.call(method, params)]);
    if (turn.status !== 'completed')
      throw new Error(`the turn ${turn.status}: ${turn.error?.message}`);
    return turn.id;
  }

  async newThread(params = {}) {
    return (await this.call('thread/start', params)).thread.id;
  }

  /** A thread started from the command line. */
  async exec(prompt) {
    return JSON.parse(
      (await this.spawn('exec', '--json', '--skip-git-repo-check', prompt).output()).split('\n')[0],
    ).thread_id;
  }

  turn(threadId, text, ...attachments) {
    return this.untilTurnEnds('turn/start', {
      threadId,
      input: [...attachments, { type: 'text', text, text_elements: [] }],
    });
  }

  compact(threadId) {
    return this.untilTurnEnds('thread/compact/start', { threadId });
  }

  async fork(threadId, lastTurnId) {
    return (await this.call('thread/fork', { threadId, lastTurnId })).thread.id;
  }

  async resume(threadId) {
    await this.call('thread/resume', { threadId }).catch(async (error) => {
      if (!/archived/.test(error.message)) throw error;
      await this.call('thread/unarchive', { threadId });
      await this.call('thread/resume', { threadId });
    });
    return threadId;
  }

  /** Takes back the last turns of a loaded thread. */
  async takeBack(threadId, count) {
    const turns = await this.turns(threadId);
    await this.call('thread/revert', {
      threadId,
      beforeTurnId: turns.at(-Math.min(count, turns.length)).id,
    }).catch((error) => {
      if (!/unknown variant/.test(error.message)) throw error;
      return this.call('thread/rollback', { threadId, numTurns: count });
    });
    return threadId;
  }

  /** What the UI is given. */
  async turns(threadId) {
    const { thread } = await this.call('thread/read', { threadId });
    if (thread.historyMode !== 'paginated')
      return (await this.call('thread/read', { threadId, includeTurns: true })).thread.turns;
    const turns = [];
    for (let cursor = null, isFirst = true; isFirst || cursor; isFirst = false) {
      const page = await this.call('thread/turns/list', {
        threadId,
        itemsView: 'full',
        cursor,
        limit: 100,
        sortDirection: 'asc',
      });
      turns.push(...page.data);
      cursor = page.nextCursor;
    }
    return turns;
  }

  /** What the model is sent for one more turn, less what is made afresh for that turn. */
  async nextRequest(threadId) {
    const before = this.requests.length;
    await this.turn(threadId, 'One more turn.');
    return this.requests[before].map((item) => ({
      ...item,
      id: undefined,
      internal_chat_message_metadata_passthrough: undefined,
    }));
  }

  async [Symbol.asyncDispose]() {
    await this.child[Symbol.asyncDispose]();
    this.mock[Symbol.dispose]();
  }
}

/** Copies a home. Codex's index holds absolute paths, so the copy's is pointed at the copy. */
export function copyCodexHome(from, to = tempFolder()) {
  fs.cpSync(path.join(from, '.codex'), path.join(to, '.codex'), {
    recursive: true,
    preserveTimestamps: true,
    verbatimSymlinks: true,
  });
  const index = path.join(to, '.codex', 'state_5.sqlite');
  if (!fs.existsSync(index)) return to;
  const database = new Sqlite(index);
  database
    .prepare('UPDATE threads SET rollout_path = ? || substr(rollout_path, instr(rollout_path, ?))')
    .run(to, `${path.sep}.codex${path.sep}`);
  database.close();
  return to;
}

/** What `look` makes of a throwaway copy, as JSON without the copy's path or today's date. */
export async function observe(version, home, look) {
  const copy = copyCodexHome(home);
  try {
    await using codex = await Codex.start(version, copy);
    const seen = JSON.stringify(await look(codex), null, 1);
    return seen
      .replaceAll(JSON.stringify(copy).slice(1, -1), '<COPY>')
      .replace(/<current_date>[^<]*</g, '<current_date><');
  } finally {
    fs.rmSync(copy, { recursive: true, force: true, maxRetries: 5 });
  }
}

export const LOOKS = {
  ui: (id) => (codex) => codex.turns(id),
  resume: (id) => async (codex) => codex.nextRequest(await codex.resume(id)),
  fork: (id) => async (codex) => codex.nextRequest(await codex.fork(id)),
  takeBack:
    (id, count = 2) =>
    async (codex) =>
      codex.nextRequest(await codex.takeBack(await codex.resume(id), count)),
};

/** The UI history, and the requests on resuming, forking and taking back two turns, of each thread. */
export async function everyLook(version, home, ids, looks = Object.keys(LOOKS)) {
  const seen = {};
  for (const [name, id] of Object.entries(ids)) {
    const each = looks.filter((look) => look !== 'fork' || name !== 'archived');
    await Promise.all(
      each.map(
        async (look) => (seen[`${name} ${look}`] = await observe(version, home, LOOKS[look](id))),
      ),
    );
  }
  return seen;
}

export const pasted = (seed, side = 150) => ({ type: 'image', url: dataUrl(png(seed, side)) });

/** Has Codex write a home with each kind of thread. Resolves to their ids by name. */
export async function writeCodexHome(version, home) {
  await using codex = await Codex.start(version, home);
  const picture = (seed) => {
    const file = path.join(codex.project, `picture-${seed}.png`);
    fs.writeFileSync(file, png(seed, 150 + seed));
    return file;
  };
  const ids = {
    plain: await codex.exec('A plain text thread.'),
    archived: await codex.exec('A thread to archive.'),
    editor: await codex.newThread(),
  };
  await codex.turn(ids.editor, 'A thread started in the editor.');
  await codex.turn(
    ids.editor,
    callTool('exec_command', {
      cmd: `"${process.execPath}" -e "for (let i = 0; i < 5000; i++) console.log(i)"`,
    }),
  );
  await codex.call('thread/name/set', { threadId: ids.editor, name: 'Named in the editor' });

  ids.images = await codex.newThread();
  for (const round of [0, 1, 2, 3]) {
    await codex.turn(
      ids.images,
      `Two pictures, round ${round}.`,
      { type: 'localImage', path: picture(3 * round) },
      pasted(3 * round + 1),
    );
    await codex.turn(ids.images, callTool('view_image', { path: picture(3 * round + 2) }));
    await codex.compact(ids.images);
  }
  await codex.turn(ids.images, callTool('view_image', { path: picture(2) }));
  ids.fork = await codex.fork(ids.images);
  await codex.turn(ids.fork, 'A turn of the fork.');
  await codex.turn(ids.images, 'A turn of the base after the fork.');

  ids.parent = await codex.newThread();
  const spawned = codex.child.next(
    'the subagent',
    (message) => message.method === 'turn/completed' && message.params.threadId !== ids.parent,
  );
  await codex.turn(
    ids.parent,
    callTool('spawn_agent', { message: 'A task for the subagent.' }, 'multi_agent_v1'),
  );
  ids.subagent = (await spawned).params.threadId;
  await codex.call('thread/archive', { threadId: ids.archived });
  return ids;
}
