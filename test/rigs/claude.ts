import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { png, textLines } from '../support/content.ts';
import { tempFolder } from '../support/home.ts';
import { startClaudeModel, SUBAGENT_CALLS, textOf } from './claude-model.ts';
import { Child, minimalEnv } from './common.ts';
import { claudeCommand } from './versions.ts';

const API_KEY = 'dummy-key-for-the-loopback-mock';
const RESUME_PROMPT = 'RIG:reply What did we do so far?';

const slug = (text) => text.replace(/[^a-zA-Z0-9]/g, '-');
export const projectFolder = (home) =>
  path.join(home, '.claude', 'projects', slug(path.join(home, 'work')));

/** Makes the home's folders, answers the first-run questions, and says how to run the CLI there. */
function launch(version, home, model, args) {
  const [work, tmp] = ['work', 'tmp'].map((name) => path.join(home, name));
  for (const folder of [work, tmp]) fs.mkdirSync(folder, { recursive: true });
  const answers = {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: [API_KEY.slice(-20)], rejected: [] },
    projects: { [work]: { allowedTools: [], hasTrustDialogAccepted: true } },
  };
  if (!fs.existsSync(path.join(home, '.claude.json')))
    fs.writeFileSync(path.join(home, '.claude.json'), JSON.stringify(answers));
  const env = {
    ...minimalEnv(home),
    ...{
      SHELL: '/bin/bash',
      TERM: 'xterm-256color',
      TMPDIR: tmp,
      CLAUDE_CODE_TMPDIR: tmp,
      XDG_RUNTIME_DIR: tmp,
    },
    ...{
      ANTHROPIC_BASE_URL: model.url,
      ANTHROPIC_API_KEY: API_KEY,
      MAX_THINKING_TOKENS: '4000',
      DISABLE_AUTOUPDATER: '1',
    },
    ...{
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
      CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING: '1',
    },
  };
  const command = [
    ...claudeCommand(version),
    ...args,
    '--model',
    'claude-sonnet-4-5',
    '--allowedTools=Read,Edit,Write,Bash,Task,Agent,mcp__storage',
  ];
  return { command, options: { cwd: work, env } };
}

/** One headless conversation of the real Claude Code. */
export class Claude {
  static async start(version, home, args = []) {
    const claude = new Claude();
    claude.model = await startClaudeModel(path.join(home, 'work'));
    const { command, options } = launch(version, home, claude.model, [
      '-p',
      '--verbose',
      '--input-format',
      'stream-json',
      '--output-format',
      'stream-json',
      ...args,
    ]);
    claude.child = new Child(command, options);
    await claude.exchange(
      { type: 'control_request', request_id: 'rig', request: { subtype: 'initialize' } },
      'control_response',
    );
    return claude;
  }

  async exchange(message, replyType) {
    const replied = this.child.next(
      replyType,
      (event) => event.type === replyType || event.is_error,
    );
    this.child.send(message);
    const reply = await replied;
    if (reply.is_error) throw new Error(`claude failed: ${reply.result ?? reply.errors}`);
    return reply;
  }

  /** Resolves to the conversation's id. */
  async say(content) {
    return (
      await this.exchange(
        { type: 'user', uuid: randomUUID(), message: { role: 'user', content } },
        'result',
      )
    ).session_id;
  }

  async [Symbol.asyncDispose]() {
    await this.child[Symbol.asyncDispose]();
    this.model[Symbol.dispose]();
  }
}

export async function talk(version, home, prompts, args) {
  await using claude = await Claude.start(version, home, args);
  let id;
  for (const prompt of prompts) id = await claude.say(prompt);
  return id;
}

/** Copies the conversations to where Claude Code looks for them in another home. */
export function copyClaudeHome(from, to = tempFolder()) {
  fs.cpSync(path.join(from, '.claude'), path.join(to, '.claude'), {
    recursive: true,
    preserveTimestamps: true,
    verbatimSymlinks: true,
  });
  const projects = path.join(to, '.claude', 'projects');
  fs.renameSync(path.join(projects, fs.readdirSync(projects)[0]), projectFolder(to));
  return to;
}

/** The messages that the model is sent on resuming a throwaway copy, as JSON. */
export async function resumeRequest(version, home, id) {
  const copy = copyClaudeHome(home);
  await using claude = await Claude.start(version, copy, ['--resume', id]);
  await claude.say(RESUME_PROMPT);
  if (claude.model.refusals.length > 0)
    throw new Error(`The API would refuse this conversation: ${claude.model.refusals[0]}`);
  const { messages } = claude.model.requests.find((body) =>
    body.messages.some((message) => textOf(message).includes(RESUME_PROMPT)),
  );
  return JSON.stringify(messages, (key, value) => (key === 'cache_control' ? undefined : value), 1)
    .replaceAll(JSON.stringify(copy).slice(1, -1), '<HOME>')
    .replaceAll(slug(copy), '<HOME>')
    .replace(/(date is (?:now )?)\d{4}-\d\d-\d\d/g, '$1<DATE>');
}

/** What the terminal UI shows of a copy of a conversation, first as it opens and then after ctrl+o. Needs tmux. */
export async function terminalScreens(version, home, id, lastWords) {
  const copy = copyClaudeHome(home);
  using model = await startClaudeModel(path.join(copy, 'work'));
  const { command, options } = launch(version, copy, model, ['--resume', id]);
  const tmux = (...args) =>
    execFileSync('tmux', ['-S', 'tmux.socket', '-f', '/dev/null', ...args], {
      ...options,
      encoding: 'utf8',
    });
  const screenWith = async (pattern) => {
    let screen;
    for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(200)) {
      if (pattern.test((screen = tmux('capture-pane', '-p', '-S', '-')))) return screen;
    }
    throw new Error(`the screen never showed ${pattern}:\n${screen}`);
  };
  const pid = Number(
    tmux('new-session', '-d', '-P', '-F', '#{pane_pid}', '-x', '160', '-y', '200', ...command),
  );
  try {
    const opened = await screenWith(lastWords);
    await sleep(500);
    tmux('send-keys', 'C-o');
    return [opened, await screenWith(/detailed transcript/i)];
  } finally {
    process.kill(pid, 'SIGKILL'); // Version 2.1.12 outlives its terminal. The server ends with its only pane.
  }
}

/** Has Claude Code write a home with each kind of conversation. Resolves to their ids by name. */
export async function writeClaudeHome(version, home) {
  const work = path.join(home, 'work');
  fs.mkdirSync(work, { recursive: true });
  const write = (name, data) => fs.writeFileSync(path.join(work, name), data);
  [120, 130, 140, 150].forEach((side, i) => write(`shot${i}.png`, png(`shot${i}`, side)));
  for (let i = 0; i < SUBAGENT_CALLS; i++) write(`note${i}.txt`, textLines(`note${i}`, 120));
  for (const [name, lines] of [
    ['big.txt', 3000],
    ['medium.log', 400],
    ['huge.log', 6000],
  ])
    write(name, textLines(name.split('.')[0], lines));
  const pasted = {
    type: 'image',
    source: {
      type: 'base64',
      media_type: 'image/png',
      data: png('pasted', 125).toString('base64'),
    },
  };
  // Headless 2.1.12 saves a turn's progress records only when the next turn starts.
  const ids = {
    plain: await talk(version, home, ['RIG:reply Hello.']),
    images: await talk(version, home, [
      'RIG:image Look at the first screenshot.',
      '/compact',
      'RIG:images Compare them.',
      [pasted, { type: 'text', text: 'RIG:reply A pasted one.' }],
    ]),
    bulk: await talk(version, home, [
      'RIG:bulk Print the logs and edit the big file.',
      'RIG:reply Thanks.',
    ]),
    subagent: await talk(version, home, [
      'RIG:delegate Have a subagent read the notes.',
      'RIG:reply Thanks.',
    ]),
  };
  return {
    ...ids,
    fork: await talk(
      version,
      home,
      ['RIG:reply Try another way.'],
      ['--resume', ids.bulk, '--fork-session'],
    ),
  };
}
