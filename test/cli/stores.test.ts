import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import Sqlite from 'better-sqlite3';
import {
  change,
  json,
  refusal,
  run,
  sessionsOf,
  setSetting,
  UNPRIVILEGED,
} from '../support/cli.ts';
import { base64, threadId } from '../support/content.ts';
import { codexIndex } from '../support/databases.ts';
import { age, put, tempFolder } from '../support/home.ts';
import { APP_FOLDERS, putStoredFiles, rootOf } from '../support/stores.ts';
import { ClaudeTranscript, Rollout } from '../support/transcripts.ts';

const du = (...folders) =>
  1024 *
  Number(
    /(\d+)\s+total\s*$/.exec(execFileSync('du', ['-skc', ...folders], { encoding: 'utf8' }))[1],
  );
const onUnix = process.platform === 'win32' ? it.skip : it;

describe('The inventory', () => {
  for (const [system, app] of Object.entries(APP_FOLDERS)) {
    it(`puts each file of each agent in its category, at the paths of ${system}`, async () => {
      const home = tempFolder();
      // Each file outweighs all folders together, so whole units can be counted.
      const unit = 1 << 18;
      const expected = {};
      for (const { agent, category } of putStoredFiles(home, app, unit))
        expected[`${agent} ${category}`] = (expected[`${agent} ${category}`] ?? 0) + 1;
      const { stores, bytes } = await json(home, ['scan']);
      const found = {};
      for (const { agent, categories } of stores) {
        for (const [category, size] of Object.entries(categories))
          if (size >= unit)
            found[`${agent} ${category}`] =
              (found[`${agent} ${category}`] ?? 0) + Math.floor(size / unit);
      }
      assert.deepEqual(found, expected);
      assert.equal(
        bytes,
        stores.flatMap((store) => Object.values(store.categories)).reduce((a, b) => a + b),
      );
      fs.rmSync(home, { recursive: true });
    });
  }

  it('finds the homes that variables and settings name, and ignores the variables under --home', async () => {
    const [home, elsewhere] = [tempFolder(), tempFolder()];
    const at = (name) => path.join(elsewhere, name);
    for (const [number, root] of [
      rootOf(home),
      at('variable'),
      at('setting'),
      at('homes/one'),
    ].entries())
      new Rollout(root, { number });
    put(at('claude'), 'settings.json');
    await setSetting(home, 'extraStores', [{ agent: 'codex', root: at('setting') }]);
    await setSetting(home, 'generatedHomes', [{ folder: at('homes') }]);
    const env = {
      CODEX_HOME: at('variable'),
      CLAUDE_CONFIG_DIR: at('claude'),
      CLAUDE_CODE_TMPDIR: home,
    };
    const roots = async (namesHome) =>
      (await json(home, ['scan'], { env, namesHome })).stores.map((store) => store.root).sort();
    assert.deepEqual(
      await roots(false),
      [rootOf(home), ...['variable', 'setting', 'homes/one', 'claude'].map(at)].sort(),
    );
    assert.deepEqual(await roots(true), [rootOf(home), at('setting'), at('homes/one')].sort());
  });

  onUnix(
    'counts each allocated byte once, through links, loops, hard links and sparse files',
    async () => {
      const [home, disk] = [tempFolder(), tempFolder()];
      const rollout = new Rollout(path.join(disk, 'moved')).turn('On another disk.', [
        base64(1, 500_000),
      ]);
      const root = path.dirname(put(disk, 'codex/config.toml'));
      fs.symlinkSync(root, rootOf(home));
      fs.symlinkSync(path.join(disk, 'moved/sessions'), path.join(root, 'sessions'));
      fs.symlinkSync(root, path.join(root, 'loop'));
      fs.symlinkSync(
        path.dirname(put(disk, 'outside/large', Buffer.alloc(9e6, 1))),
        path.join(root, 'skills'),
      );
      fs.linkSync(put(root, 'first', Buffer.alloc(300_000, 1)), path.join(root, 'second'));
      fs.truncateSync(put(root, 'sparse.img', 'start'), 5e9);
      await setSetting(home, 'extraStores', [{ agent: 'codex', root }]);
      const { stores, bytes } = await json(home, ['scan']);
      assert.deepEqual([stores.length, bytes], [1, du(root, path.join(disk, 'moved/sessions'))]);
      assert.deepEqual(
        (await sessionsOf(home)).map((session) => session.id),
        [rollout.id],
      );
    },
  );

  it('lists a folder that it cannot read as a problem, and goes on', async function () {
    if (process.platform !== 'linux') this.skip();
    const home = tempFolder();
    new Rollout(rootOf(home));
    const locked = path.dirname(put(rootOf(home), 'shell_snapshots/secret/a'));
    fs.chmodSync(locked, 0);
    // Root reads everything, until it gives that up.
    const [store] = (
      await json(home, ['scan'], UNPRIVILEGED).finally(() => fs.chmodSync(locked, 0o700))
    ).stores;
    assert.deepEqual(
      [store.problems.map((problem) => problem.path), store.cleanables, store.files],
      [[locked], [], 1],
    );
  });

  it('scans while files vanish', async () => {
    const home = tempFolder();
    let isScanning = true;
    const scans = Promise.all([1, 2, 3].map(() => json(home, ['analyze']))).finally(
      () => (isScanning = false),
    );
    for (let number = 0; isScanning; number += 20) {
      for (let i = 0; i < 20; i++) new Rollout(rootOf(home), { number: number + i });
      await new Promise(setImmediate);
      fs.rmSync(path.join(rootOf(home), 'sessions'), { recursive: true });
    }
    assert.deepEqual(
      (await scans).map(({ pools }) => pools.unique),
      [0, 0, 0],
    );
  });

  it('shows a huge log in a second home and a huge staging folder at the top', async () => {
    const home = tempFolder();
    new Rollout(rootOf(home));
    put(home, '.agentsroom/codex/second/logs_2.sqlite-wal', Buffer.alloc(3e6, 1));
    put(rootOf(home), '.tmp/marketplaces/.staging/marketplace-upgrade-1/a', Buffer.alloc(2e6, 1));
    assert.match(
      (await run(home, [])).stdout,
      /^Codex .*second\n +3 MB {2}Logs\n[^]*\nCodex .*\n +2\.?\d* MB {2}Temp and builds/,
    );
  });

  it('attributes each byte once among 365 subagents, an edge to a parent that is gone, and a cycle', async () => {
    const home = tempFolder();
    const rollouts = Array.from(
      { length: 369 },
      (_, number) => new Rollout(rootOf(home), { number }),
    );
    const parentOf = (number) =>
      number === 0 ? undefined : threadId({ 366: 9999, 367: 368, 368: 367 }[number] ?? 0);
    codexIndex(
      rootOf(home),
      rollouts.map(({ id, file }, number) => ({ id, file, parent: parentOf(number) })),
    );
    const { origins } = await json(home, ['scan']);
    const each = fs.statSync(rollouts[0].file).blocks * 512;
    assert.deepEqual(origins, { editor: each, cli: 0, subagent: 368 * each, other: 0 });
  });

  describe('lists all that is on disk when the index', () => {
    const database = (root) => path.join(root, 'state_5.sqlite');
    const CASES = {
      'has a row with no file, and no row for a file': () => {},
      'is corrupt': (root) => fs.writeFileSync(database(root), 'not a database'.repeat(999)),
      'is of a newer schema': (root) =>
        new Sqlite(path.join(root, 'state_9.sqlite'))
          .exec('CREATE TABLE conversations (id)')
          .close(),
      'is locked': (root) =>
        new Sqlite(database(root)).exec(
          'PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; BEGIN EXCLUSIVE; DELETE FROM threads',
        ),
    };
    for (const [name, spoil] of Object.entries(CASES)) {
      it(name, async () => {
        const home = tempFolder();
        const [indexed, unindexed] = [1, 2].map((number) =>
          new Rollout(rootOf(home), { number }).turn(`Said in ${number}.`),
        );
        codexIndex(rootOf(home), [
          { ...indexed, title: 'Said in 1.' },
          { id: threadId(3), file: '/gone.jsonl' },
        ]);
        const open = spoil(rootOf(home));
        const sessions = await sessionsOf(home);
        if (open?.open) open.close();
        assert.deepEqual(sessions.map(({ id, title }) => [id, title]).sort(), [
          [indexed.id, 'Said in 1.'],
          [unindexed.id, 'Said in 2.'],
        ]);
      });
    }
  });

  it('divides media into repeats inside a session, repeats across sessions, and the rest', async () => {
    const home = tempFolder();
    const [shared, own] = [base64('shared', 10_000), base64('own', 4000)];
    new Rollout(rootOf(home)).turn('Twice each.', [shared, own]);
    new ClaudeTranscript(home).turn('Three times.', { picture: shared });
    assert.deepEqual((await json(home, ['analyze'])).pools, {
      withinSessions: 34_000,
      acrossSessions: 10_000,
      unique: 14_000,
    });
  });

  it('takes a Claude Code title from the end of a long transcript, and its origin from the entry point', async () => {
    const home = tempFolder();
    const transcript = new ClaudeTranscript(home, { entrypoint: 'claude-vscode' })
      .user('<ide_opened_file>a</ide_opened_file>')
      .turn('Typed.', { picture: base64(1, 200_000) });
    const facts = async () => (await sessionsOf(home)).map(({ title, origin }) => [title, origin]);
    assert.deepEqual(await facts(), [['Typed.', 'editor']]);
    transcript.append(
      { type: 'custom-title', customTitle: 'Renamed' },
      { type: 'ai-title', aiTitle: 'Guessed' },
    );
    assert.deepEqual(await facts(), [['Renamed', 'editor']]);
  });

  it('refuses to move the offset of a fork that points into the middle of a record', async () => {
    const home = tempFolder();
    const base = new Rollout(rootOf(home)).withRepeats([base64(1, 50_000)]);
    const fork = new Rollout(rootOf(home), { number: 2, base });
    fs.writeFileSync(
      fork.file,
      fs
        .readFileSync(fork.file, 'utf8')
        .replace(/(?<="end_byte_offset":)\d+/, (offset) => offset - 9),
    );
    assert.match(
      await refusal(home, ['optimize', base.id]),
      /does not point at the end of a record/,
    );
  });

  onUnix('shows hostile titles and paths as text', async () => {
    const home = tempFolder();
    const title =
      '=1+1 \u001b]8;;http://a\u0007<b>$(zap)</b> \u009b31m\u202e[x](command:y)\n第二行 {bar}';
    const root = path.join(home, '.agentsroom/codex/-rf \u001b[2J\n$(x)');
    new Rollout(root, { cwd: '/\u001b[31mred' }).turn(title).withRepeats([base64(1, 50_000)]);
    age(home, 1);
    for (const args of [
      ['scan'],
      ['list'],
      ['analyze'],
      ['analyze', threadId(1)],
      ['optimize', '--all', '--dry-run'],
      ['optimize', '--all'],
      ['list', '--json'],
    ]) {
      const { stdout, stderr } = await run(home, args);
      assert.doesNotMatch(stdout + stderr, /[^\P{Cc}\n]/u, args.join(' '));
      if (!args.includes('--json'))
        assert.doesNotMatch(stdout + stderr, /\u202e|\n第二行|\n\$\(x\)/);
    }
    assert.equal((await sessionsOf(home))[0].title, title);
    await change(home, ['optimize', '--all']);
  });
});
