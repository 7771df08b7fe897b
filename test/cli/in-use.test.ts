import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Child, minimalEnv } from '../rigs/common.ts';
import { asSystem, change, CLI, json, refusal, startCli } from '../support/cli.ts';
import { base64 } from '../support/content.ts';
import { age, leftovers, put, tempFolder } from '../support/home.ts';
import { ClaudeTranscript, GeminiJournal, Rollout } from '../support/transcripts.ts';

/** A process with this command line, which keeps these files open until it is disposed of. */
async function running(home, [argv0, ...args], files = []) {
  const script = `for (const file of JSON.parse(process.env.FILES)) require('fs').openSync(file); console.log('{}'); process.stdin.resume();`;
  const child = new Child([process.execPath, '-e', script, ...args], {
    argv0,
    cwd: home,
    env: { ...minimalEnv(home), FILES: JSON.stringify(files) },
  });
  await child.next('its start', () => true);
  return child;
}

async function reasonsAgainst(home, args, options) {
  const { planned, leftAlone } = await json(home, [...args, '--dry-run'], options);
  assert.equal(planned.length + leftAlone.length, 1);
  return leftAlone[0]?.reason ?? 'none';
}

const reasonsInCodex = (home, options) =>
  Promise.all(
    [
      ['clean', 'logs'],
      ['optimize', '--all'],
    ].map((args) => reasonsAgainst(home, args, options)),
  );

/** Our own MCP server, with a file open. */
async function ourselves(home, file, flags) {
  const script = `import fs from 'node:fs'; fs.openSync(${JSON.stringify(file)}, '${flags}');`;
  const child = startCli(home, ['mcp'], {
    node: ['--import', `data:text/javascript,${encodeURIComponent(script)}`],
  });
  const answered = child.next('its start', () => true);
  child.send({ jsonrpc: '2.0', id: 1, method: 'ping' });
  await answered;
  return child;
}

function tellsOurReadingFromCodex(options) {
  it('does not take another Agent Storage that only reads a rollout for Codex', async () => {
    const home = tempFolder();
    const { file } = new Rollout(path.join(home, '.codex')).withRepeats([base64(1, 20_000)]);
    put(home, '.codex/logs_2.sqlite');
    await using _reader = await ourselves(home, file, 'r');
    assert.deepEqual(await reasonsInCodex(home, options), ['none', 'none']);
    for (const start of [
      () => ourselves(home, file, 'a'),
      () => ourselves(home, file, 'r+'),
      () => running(home, ['reader'], [file]),
    ]) {
      await using _other = await start();
      assert.match((await reasonsInCodex(home, options)).join(), /Quit Codex.*Codex has it open/);
    }
    await change(home, ['optimize', '--all']);
    assert.deepEqual(leftovers(home), []);
  });
}

describe('What is in use, as other systems tell it', function () {
  before(function () {
    if (process.platform !== 'linux') this.skip();
  });

  const PROGRAM_FILES = String.raw`"C:\Program Files\nodejs\node.exe"`;

  for (const command of [
    [
      PROGRAM_FILES,
      String.raw`C:\Users\Zoë\AppData\Roaming\npm\node_modules\@google\gemini-cli\bundle\gemini.js`,
    ],
    ['/Users/z/Library/Application Support/fnm/bin/node', '/opt/homebrew/bin/gemini'],
  ]) {
    it(`sees Gemini CLI in ${command[0]}`, async () => {
      const home = tempFolder();
      new GeminiJournal(home, { project: home })
        .turn('One.')
        .turn('Look.', { picture: base64(1, 20_000) })
        .resume();
      assert.equal(await reasonsAgainst(age(home, 1), ['optimize', '--all']), 'none');
      await using _gemini = await running(home, command);
      assert.match(await reasonsAgainst(home, ['optimize', '--all']), /Gemini CLI is running/);
    });
  }

  it('sees a program that npm launched on Windows', async () => {
    const home = tempFolder();
    put(home, '.local/share/opencode/log/a');
    assert.equal(await reasonsAgainst(home, ['clean', 'logs']), 'none');
    await using _opencode = await running(home, [
      PROGRAM_FILES,
      String.raw`C:\npm\node_modules\opencode-ai\bin\start.js`,
    ]);
    assert.match(await reasonsAgainst(home, ['clean', 'logs']), /Quit OpenCode/);
  });

  describe('through /proc', () => tellsOurReadingFromCodex());

  describe('through lsof and ps', () => {
    const options = asSystem('darwin');

    before(function () {
      if (['lsof', 'ps'].some((program) => spawnSync(program, ['-h'], { stdio: 'ignore' }).error))
        this.skip();
    });

    tellsOurReadingFromCodex(options);

    it('sees open files under a name beyond ASCII, with no locale', async () => {
      const home = path.join(tempFolder(), 'Zoë 代码 \\x41');
      const { file } = new Rollout(path.join(home, '.codex')).withRepeats([base64(1, 20_000)]);
      const log = put(home, '.codex/logs_2.sqlite');
      assert.deepEqual(await reasonsInCodex(home, options), ['none', 'none']);
      await using _codex = await running(home, ['codex'], [file, log]);
      assert.match((await reasonsInCodex(home, options)).join(), /Quit Codex.*Codex has it open/);
    });

    it('sees an old version that was started by a path in another case', async () => {
      const home = tempFolder();
      const [old] = ['2.0.1', '2.0.2'].map((version) =>
        put(home, `.local/share/claude/versions/${version}`),
      );
      assert.equal(await reasonsAgainst(home, ['clean', 'old-versions'], options), 'none');
      await using _claude = await running(home, [old.toUpperCase()]);
      assert.match(
        await reasonsAgainst(home, ['clean', 'old-versions'], options),
        /Quit Claude Code/,
      );
      assert.ok(fs.existsSync(old));
    });
  });
});

describe('What holds an item back is named, with what ends it', function () {
  before(function () {
    if (process.platform !== 'linux') this.skip();
  });

  function claudeHome(version) {
    const home = tempFolder();
    new ClaudeTranscript(home, { version }).turn('Hello.');
    put(home, '.claude/debug/a.txt');
    return home;
  }

  it('is nothing once Claude Code has quit', async () => {
    assert.equal(await reasonsAgainst(claudeHome('2.1.358'), ['clean', 'logs']), 'none');
  });

  it('is the clock, after a Claude Code or Gemini CLI that does not say whether it runs', async () => {
    assert.match(
      await reasonsAgainst(claudeHome('2.1.12'), ['clean', 'logs']),
      /^Wait 10 minutes to free .* Claude Code wrote here/,
    );
    const home = tempFolder();
    put(home, '.gemini/tmp/background-processes/a.log');
    assert.match(
      await reasonsAgainst(home, ['clean', 'logs']),
      /^Wait 10 minutes to free .* Gemini CLI wrote here/,
    );
  });

  it('is a Claude Code of this home, and not one of another', async () => {
    const [home, other] = [age(claudeHome('2.1.12'), 0.1), claudeHome('2.1.12')];
    await using _elsewhere = await running(other, ['claude']);
    assert.equal(await reasonsAgainst(home, ['clean', 'logs']), 'none');
    await using here = await running(home, ['claude']);
    assert.match(
      await reasonsAgainst(home, ['clean', 'logs']),
      new RegExp(`^Quit Claude Code .* process ${here.process.pid} `),
    );
  });

  it('is the program that has the file open, when that is not the agent', async () => {
    const home = tempFolder();
    const log = put(home, '.codex/logs_2.sqlite');
    await using tail = await running(home, ['tail'], [log]);
    assert.ok(
      (await reasonsAgainst(home, ['clean', 'logs'])).includes(
        `end process ${tail.process.pid} (tail), which has ${log} open`,
      ),
    );
  });

  it("is an old Codex in the desktop app's folder only while it runs", async () => {
    const home = tempFolder();
    new Rollout(path.join(home, '.codex')).withRepeats([base64(1, 20_000)]);
    const [old] = ['0.120.0', '0.177.4'].map((version) => {
      const program = put(
        home,
        `AppData/Local/OpenAI/Codex/bin/${base64(version, 4).replaceAll('/', '')}/codex`,
        `#!/bin/sh\necho codex-cli ${version}\n`,
      );
      fs.chmodSync(program, 0o755);
      return program;
    });
    assert.equal(await reasonsAgainst(home, ['compress', '--all']), 'none');
    await using _old = await running(home, [old]);
    assert.match(await refusal(home, ['compress', '--all']), /is version 0\.120\.0/);
  });
});

describe('Asking macOS and Windows what is in use', function () {
  before(function () {
    if (
      process.platform !== 'linux' ||
      ['lsof', 'ps'].some((program) => spawnSync(program, ['-h'], { stdio: 'ignore' }).error)
    )
      this.skip();
  });

  function busyHome() {
    const home = tempFolder();
    for (let number = 1; number <= 40; number++)
      new Rollout(path.join(home, '.codex'), { number, legacy: number % 2 === 0 }).withRepeats([
        base64(1, 20_000),
      ]);
    new GeminiJournal(home)
      .turn('One.')
      .turn('Look.', { picture: base64(1, 20_000) })
      .resume();
    put(home, '.codex/logs_2.sqlite');
    const asked = put(tempFolder(), 'asked', '');
    return {
      home: age(home, 1),
      asked,
      questions: () => fs.readFileSync(asked, 'utf8').split('\n').filter(Boolean),
    };
  }

  it('takes far fewer lsof calls than sessions, and none that can hang', async () => {
    const { home, asked, questions } = busyHome();
    assert.equal(
      (await change(home, ['optimize', '--all'], asSystem('darwin', asked))).done.length,
      41,
    );
    const calls = questions().filter((line) => line.startsWith('lsof'));
    assert.ok(
      calls.length > 0 && calls.length < 30 && calls.every((call) => call.includes(' -b ')),
      calls.join('\n'),
    );
  });

  it("on Windows encodes no command, and never opens an agent's file with no sharing", async () => {
    const { home, asked, questions } = busyHome();
    for (const args of [
      ['optimize', '--all'],
      ['clean', 'logs'],
    ])
      await change(home, args, asSystem('win32', asked));
    assert.ok(questions().some((line) => line.startsWith('powershell.exe')));
    assert.deepEqual(
      questions().filter((line) =>
        /EncodedCommand|^no sharing (?!.*\.agent-storage-.*\.old\.tmp$)/.test(line),
      ),
      [],
    );
  });

  for (const system of ['darwin', 'win32']) {
    it(`is not done for a rescan on ${system}, and an editor's own writes start none`, async () => {
      const { home, asked, questions } = busyHome();
      const editorLog = put(home, '.config/Cursor/logs/window1/exthost.log');
      const { node, env } = asSystem(system, asked);
      const script = [
        path.join(import.meta.dirname, '../support/editor-worker.mjs'),
        path.join(CLI, '../worker.cjs'),
        home,
      ];
      await using worker = new Child([process.execPath, ...node, ...script], {
        env: { ...minimalEnv(home), ...env },
      });
      const { bytes } = await worker.next('the first figures', (overview) => !overview.isAnalysing);
      let isRescanned = false;
      const rescanned = worker
        .next('a rescan', (overview) => overview.bytes > bytes)
        .then(() => (isRescanned = true));
      fs.appendFileSync(editorLog, Buffer.alloc(100_000));
      await sleep(5000);
      assert.equal(isRescanned, false);
      new Rollout(path.join(home, '.codex'), { number: 41 }).turn('Hello.');
      await rescanned;
      assert.deepEqual(questions(), []);
    });
  }
});
