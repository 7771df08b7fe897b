import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import Sqlite from 'better-sqlite3';
import { Codex, copyCodexHome, everyLook, LOOKS, observe, pasted } from '../rigs/codex.ts';
import { CODEX, codexBinary } from '../rigs/versions.ts';
import {
  act,
  change,
  json,
  refusal,
  sessionsOf,
  setSetting,
  UNPRIVILEGED,
} from '../support/cli.ts';
import {
  age,
  link,
  move,
  pathsIn,
  put,
  snapshot,
  tempFolder,
  transcriptsIn,
} from '../support/home.ts';
import { codexHome } from '../support/real-homes.ts';
import { assertSameTexts } from '../support/same.ts';
import { rootOf } from '../support/stores.ts';

const version = CODEX.current;
const PINNED = '01984de2-8f74-7c91-a3b2-5c5e937cf318';
const withCodex = () => ({ env: { CODEX_BIN: codexBinary(version) } });

function inIndex(root, statement, ...values) {
  const database = new Sqlite(path.join(root, 'state_5.sqlite'));
  database.prepare(statement).run(...values);
  database.close();
}

/** As `cp -a` makes it: the copy's index still names the original's files. */
function plainCopy(home) {
  const copy = tempFolder();
  fs.cpSync(rootOf(home), rootOf(copy), {
    recursive: true,
    preserveTimestamps: true,
    verbatimSymlinks: true,
  });
  return copy;
}

describe('A fork in an untidy Codex home', function () {
  before(function () {
    if (process.platform === 'win32') this.skip(); // Links need a right there.
  });

  /** Each moves the fork, and resolves to where it is now and whether we can reach it. */
  const LAYOUTS = {
    'in a month folder that is a link'({ home, fork }) {
      const disk = path.join(tempFolder(), '12');
      link(disk, path.join(rootOf(home), 'sessions/2030/12'));
      return { at: move(fork, path.join(disk, '01', path.basename(fork))), isSeen: true };
    },
    'in an archive that links to a disk which is away'({ home, fork }) {
      const archive = path.join(rootOf(home), 'archived_sessions');
      const disk = move(archive, path.join(tempFolder(), 'away'));
      link(`${disk}-mounted`, archive);
      return { at: move(fork, path.join(disk, path.basename(fork))) };
    },
    'in an archive whose disk is not mounted'({ home, fork, ids }) {
      const archive = path.join(rootOf(home), 'archived_sessions');
      const disk = move(archive, path.join(tempFolder(), 'away'));
      fs.mkdirSync(archive);
      inIndex(
        rootOf(home),
        'UPDATE threads SET rollout_path = ? WHERE id = ?',
        path.join(archive, path.basename(fork)),
        ids.fork,
      );
      return { at: move(fork, path.join(disk, path.basename(fork))) };
    },
    'in a folder that cannot be read'({ home, fork }) {
      const at = move(fork, path.join(rootOf(home), 'sessions/2030', path.basename(fork)));
      fs.chmodSync(path.dirname(at), 0);
      return { at };
    },
    async 'archived in a second home that shares the sessions'({ home, fork }) {
      const second = path.join(home, 'second');
      link(path.join(rootOf(home), 'sessions'), path.join(second, 'sessions'));
      await setSetting(home, 'extraStores', [{ agent: 'codex', root: second }]);
      return {
        at: move(fork, path.join(second, 'archived_sessions', path.basename(fork))),
        isSeen: true,
      };
    },
    'archived in a second home that nothing names': ({ fork }) => ({
      at: move(fork, path.join(tempFolder(), 'archived_sessions', path.basename(fork))),
    }),
  };

  for (const [where, arrange] of Object.entries(LAYOUTS)) {
    it(`resumes as before when it is ${where}`, async () => {
      const { home, ids, fileOf } = await codexHome(version);
      const [base, fork] = [fileOf(ids.images), fileOf(ids.fork)];
      const before = await everyLook(version, home, { fork: ids.fork }, ['resume']);
      const { at, isSeen = false } = await arrange({ home, fork, ids });
      const options = { ...withCodex(), ...UNPRIVILEGED };
      const { done, leftAlone } = await act(home, ['optimize', ids.images], options);
      assert.equal(done.length, Number(isSeen));
      if (!isSeen) assert.match(leftAlone[0].reason, /may (be|hold) a fork of it/);
      assert.match(await refusal(home, ['delete', ids.images], options), /fork/);
      inIndex(rootOf(home), 'UPDATE threads SET updated_at_ms = 0 WHERE id = ?', ids.images);
      age(base, 400);
      await setSetting(home, 'reclaimHomes', ['~/.codex']);
      await act(home, ['reclaim'], options);

      fs.chmodSync(path.dirname(at), 0o700);
      move(at, fork);
      inIndex(rootOf(home), 'UPDATE threads SET rollout_path = ? WHERE id = ?', fork, ids.fork);
      for (const entry of pathsIn(rootOf(home)))
        if (fs.lstatSync(entry).isSymbolicLink()) fs.rmSync(entry);
      assertSameTexts(await everyLook(version, home, { fork: ids.fork }, ['resume']), before);
    });
  }

  it('is not suspected behind the row of a plain thread that was deleted by hand, or of a fork that Reclaim took', async () => {
    const { home, ids, fileOf } = await codexHome(version);
    for (const id of [ids.parent, ids.subagent]) fs.rmSync(fileOf(id));
    inIndex(rootOf(home), 'UPDATE threads SET updated_at_ms = 0 WHERE id = ?', ids.fork);
    age(fileOf(ids.fork), 400);
    await setSetting(home, 'reclaimHomes', ['~/.codex']);
    await change(home, ['reclaim']);
    assert.equal(fs.existsSync(fileOf(ids.fork)), false);
    await change(home, ['optimize', ids.images]);
  });

  it('keeps its parent from a Delete that would take it unseen, if it is a subagent behind a link', async () => {
    const { home, ids, fileOf } = await codexHome(version);
    const { at } = LAYOUTS['in a month folder that is a link']({
      home,
      fork: fileOf(ids.subagent),
    });
    assert.ok(
      (await refusal(home, ['delete', ids.parent], withCodex())).includes(
        `${path.basename(at)} belongs to it`,
      ),
    );
  });
});

describe('A copy of a Codex home', () => {
  it("never changes the live home's history through an absolute sqlite_home", async () => {
    const { home, ids } = await codexHome(version);
    const databases = tempFolder();
    for (const name of fs.readdirSync(rootOf(home)).filter((file) => file.includes('.sqlite')))
      move(path.join(rootOf(home), name), path.join(databases, name));
    put(rootOf(home), 'config.toml', `sqlite_home = '${databases}'\n`);
    const [copy, before] = [plainCopy(home), snapshot(databases)];
    for (const args of [
      ['remove-media', ids.images],
      ['optimize', ids.images],
      ['trim', ids.editor],
      ['delete', ids.plain],
    ]) {
      assert.match(
        await refusal(copy, args, withCodex()),
        /holds the history of another copy of it/,
      );
    }
    assert.deepEqual(snapshot(databases), before);
    await change(home, ['remove-media', ids.images]);
  });

  it('has its sessions deleted with no failure, and the original keeps them', async () => {
    const { home, ids, transcripts } = await codexHome(version);
    const [copy, before] = [plainCopy(home), snapshot(transcripts)];
    assert.equal(
      (await change(copy, ['delete', ids.parent, ids.fork], withCodex())).done.length,
      2,
    );
    assert.deepEqual(
      [transcriptsIn(copy).length, snapshot(transcripts)],
      [transcripts.length - 3, before],
    );
    fs.rmSync(home, { recursive: true });
    await change(copy, ['delete', ids.images], withCodex());
  });
});

describe('A pin in Codex', () => {
  it('holds in a home that shares the sessions', async function () {
    if (process.platform === 'win32') this.skip();
    const { home, ids } = await codexHome(version);
    const second = tempFolder();
    link(path.join(rootOf(home), 'sessions'), path.join(rootOf(second), 'sessions'));
    {
      await using codex = await Codex.start(version, second);
      await codex.call('thread/section/move', { threadId: ids.editor, sectionId: PINNED });
    }
    await setSetting(home, 'extraStores', [{ agent: 'codex', root: rootOf(second) }]);
    for (const action of ['delete', 'trim'])
      assert.match(await refusal(home, [action, ids.editor], withCodex()), /is pinned/);
  });

  it('is read from a write-ahead log that has no index file, which stays as it is', async () => {
    const { home: original, ids } = await codexHome(version);
    await using codex = await Codex.start(version, original);
    await codex.call('thread/section/move', { threadId: ids.editor, sectionId: PINNED });
    const home = plainCopy(original);
    for (const file of pathsIn(rootOf(home))) if (file.endsWith('-shm')) fs.rmSync(file);
    const before = snapshot(rootOf(home));
    assert.deepEqual(
      (await sessionsOf(home)).filter(({ pinned }) => pinned).map(({ id }) => id),
      [ids.editor],
    );
    assert.match(await refusal(home, ['delete', ids.editor], withCodex()), /is pinned/);
    assert.deepEqual(snapshot(rootOf(home)), before);
  });

  for (const [name, content] of [
    ['state_5.sqlite', 'not a database'.repeat(99)],
    ['.codex-global-state.json', '{'],
    ['state_6.sqlite', ''],
  ]) {
    it(`may be on any thread while ${name} cannot be read`, async () => {
      const { home, ids } = await codexHome(version);
      put(rootOf(home), name, content);
      for (const action of ['delete', 'trim'])
        assert.match(
          await refusal(home, [action, ids.editor], withCodex()),
          /pins in .* cannot be read/,
        );
    });
  }
});

describe("Optimize's limit in Codex", () => {
  it("counts the user's messages, and not the turns that only compact", async () => {
    const home = tempFolder();
    let id, fork;
    {
      await using codex = await Codex.start(version, home);
      id = await codex.newThread();
      for (const round of [0, 1, 2, 3, 4]) {
        await codex.turn(id, `Message ${round}.`, pasted(round));
        await codex.compact(id);
      }
      // The fork's own turns hold one message, so its last but one is the last of its base.
      await codex.turn((fork = await codex.fork(id)), 'In the fork.');
      await codex.compact(fork);
      for (const round of [5, 6])
        await codex.turn(id, `Message ${round}.`).then(() => codex.compact(id));
    }
    // Two messages and their two compactions.
    const looks = () =>
      Promise.all([id, fork].map((thread) => observe(version, home, LOOKS.takeBack(thread, 4))));
    const before = await looks();
    const { notes } = await change(home, ['optimize', id]);
    assertSameTexts({ ...(await looks()) }, { ...before });
    assert.doesNotMatch(notes.join(), /Nothing is lost/);
    assert.match(
      (await json(copyCodexHome(home), ['compress', id, '--dry-run'], withCodex())).notes.join(),
      /ccusage and grep/,
    );
  });
});
