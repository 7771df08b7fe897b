import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Codex, everyLook } from '../rigs/codex.ts';
import { CODEX, codexBinary } from '../rigs/versions.ts';
import { change, json, killedAt, run } from '../support/cli.ts';
import { leftovers, move, pathsIn, snapshot, transcriptsIn } from '../support/home.ts';
import { codexHome } from '../support/real-homes.ts';
import { assertSameTexts } from '../support/same.ts';
import { rootOf } from '../support/stores.ts';

const version = CODEX.current;
const filesOf = (home, id) => transcriptsIn(home).filter((file) => file.includes(id));

describe('Recovery after Codex has moved on', function () {
  before(function () {
    if (process.platform === 'win32') this.skip(); // It rests on a signal.
  });

  const SINCE = {
    deleted: (codex, threadId) => codex.call('thread/delete', { threadId }),
    archived: (codex, threadId) => codex.call('thread/archive', { threadId }),
    migrated: (codex) => codex.spawn('migrate-rollouts', '--apply').output(),
  };
  const KILLS = {
    'between the link and the rename': ['optimize', killedAt('renameSync', '\\.new\\.tmp$')],
    'just after the rename': ['optimize', killedAt('renameSync', '\\.new\\.tmp$', true)],
    'while a compressed twin is beside it': [
      'compress',
      killedAt('renameSync', '\\.new\\.tmp$', true),
    ],
  };

  for (const [when, [action, { node, env }]] of Object.entries(KILLS)) {
    for (const [what, moveOn] of Object.entries(SINCE)) {
      it(`changes nothing of a thread that was continued and ${what} after a kill ${when}`, async () => {
        const { home, ids } = await codexHome(CODEX.legacy);
        await run(home, [action, ids.images, '--yes'], {
          node,
          env: { ...env, CODEX_BIN: codexBinary(version) },
        });
        assert.notDeepEqual(leftovers(home), []);
        {
          await using codex = await Codex.start(version, home);
          await codex.turn(await codex.resume(ids.images), 'Said after the crash.');
        }
        await using codex = await Codex.start(version, home);
        await moveOn(codex, ids.images);
        const expected = snapshot(
          filesOf(home, ids.images).filter((file) => !file.endsWith('.zst')),
        );
        await json(home, ['scan']);
        assert.deepEqual(
          [snapshot(filesOf(home, ids.images)), leftovers(rootOf(home))],
          [expected, []],
        );
        if (what !== 'deleted')
          assert.match(
            JSON.stringify(await codex.nextRequest(await codex.resume(ids.images))),
            /Said after the crash/,
          );
      });
    }
  }

  it('keeps, and names, lines that were written to the old file of a thread that has since gone', async () => {
    const { home, ids, fileOf } = await codexHome(CODEX.legacy);
    await run(
      home,
      ['optimize', ids.images, '--yes'],
      killedAt('renameSync', '\\.new\\.tmp$', true),
    );
    fs.appendFileSync(
      leftovers(home).find((file) => file.endsWith('.old.tmp')),
      '{"type":"late"}\n',
    );
    move(
      fileOf(ids.images),
      path.join(rootOf(home), 'archived_sessions', path.basename(fileOf(ids.images))),
    );
    const { stderr } = await run(home, ['scan']);
    const saved = pathsIn(home).find((file) => file.includes('.recovered-'));
    assert.deepEqual(
      [
        stderr.includes(saved),
        fs.readFileSync(saved, 'utf8').endsWith('{"type":"late"}\n'),
        filesOf(home, ids.images).length,
      ],
      [true, true, 1],
    );
  });

  const MEANWHILE = {
    async 'a scan ran while the home was away'(home) {
      const away = move(rootOf(home), path.join(home, 'away'));
      assert.match(
        (await run(home, ['scan'])).stderr,
        /not finished yet \(its folder is not here\)/,
      );
      move(away, rootOf(home));
    },
    'the journal was lost': (home) => leftovers(home).forEach((file) => fs.rmSync(file)),
    async 'the journal was lost, and its base was away for a scan'(home, base) {
      leftovers(home).forEach((file) => fs.rmSync(file));
      const away = move(base, path.join(home, 'away'));
      assert.match(
        (await run(home, ['scan'])).stderr,
        /cannot open, because the thread that it was forked from is not here/,
      );
      move(away, base);
    },
  };

  for (const [what, meanwhile] of Object.entries(MEANWHILE)) {
    it(`attaches a fork that was left detached, though ${what}`, async () => {
      const { home, ids, fileOf } = await codexHome(version);
      const threads = { base: ids.images, fork: ids.fork };
      const before = await everyLook(version, home, threads, ['ui', 'resume']);
      await run(
        home,
        ['optimize', ids.images, '--yes'],
        killedAt('renameSync', '\\.new\\.tmp$', true),
      );
      await meanwhile(home, fileOf(ids.images));
      assert.equal((await run(home, ['scan'])).stderr, '');
      assertSameTexts(await everyLook(version, home, threads, ['ui', 'resume']), before);
      await change(home, ['undo', ids.images]);
      assert.deepEqual(leftovers(home), []);
    });
  }
});
