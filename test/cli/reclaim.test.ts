import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Codex } from '../rigs/codex.ts';
import { CODEX } from '../rigs/versions.ts';
import { act, change, json, run, setSetting } from '../support/cli.ts';
import { threadId } from '../support/content.ts';
import { codexIndex } from '../support/databases.ts';
import { exists, Homes } from '../support/generated-homes.ts';
import { age, snapshot, tempFolder } from '../support/home.ts';
import { rootOf } from '../support/stores.ts';
import { Rollout } from '../support/transcripts.ts';

describe('Reclaim', () => {
  describe('by age', () => {
    it('removes transcripts, log databases, generated images and temp files after 90 days, and nothing else', async () => {
      const homes = new Homes();
      const [old, young] = [homes.session('a', 91), homes.session('a', 89)];
      const going = [
        'logs_2.sqlite',
        'logs_2.sqlite-wal',
        `generated_images/${old.id}/a.png`,
        'shell_snapshots/old.sh',
      ].map((name) => homes.file('a', name, 91));
      const staying = [
        ...[
          'session_index.jsonl',
          'auth.json',
          'config.toml',
          'work.config.toml',
          'skills/a/SKILL.md',
          'plugins/a',
          'thread_history_1.sqlite',
          'unknown',
        ].map((name) => homes.file('a', name, 999)),
        ...[
          'shell_snapshots/new.sh',
          'logs_1.sqlite-wal',
          `generated_images/${threadId(99)}/new.png`,
        ].map((name) => homes.file('a', name, 1)),
        homes.file('a', 'logs_1.sqlite', 999),
        homes.file('a', 'sessions/not-codex.jsonl', 999),
      ];
      await homes.use({ a: [] });
      assert.match(await homes.reclaim(), /^Freed [\d.]+ kB \(0 folders, 5 files\)\.$/m);
      assert.deepEqual(
        [exists(old, ...going).includes(true), exists(young, ...staying).includes(false)],
        [false, false],
      );
      assert.match(await homes.reclaim(), /^Nothing to reclaim\.$/m);
    });

    it('follows the setting and --keep-days, keeps forever at 0, and refuses a value out of range', async () => {
      const homes = new Homes();
      const sessions = [5, 20, 50].map((days) => homes.session('a', days));
      await homes.use({ a: [] });
      for (const [days, args, left] of [
        [0, [], 3],
        [45, [], 2],
        [45, ['--keep-days', '0'], 2],
        [45, ['--keep-days', '7'], 1],
      ]) {
        await setSetting(homes.home, 'codexDataRetentionDays', days);
        await homes.reclaim(...args);
        assert.equal(exists(...sessions).filter(Boolean).length, left);
      }
      for (const bad of ['-1', '3651', '1.5', '"7"', '']) {
        assert.equal(
          (await run(homes.home, ['settings', 'set', 'codexDataRetentionDays', '--', bad])).code,
          2,
          bad,
        );
        assert.equal(
          (await run(homes.home, ['reclaim', '--yes', `--keep-days=${bad}`])).code,
          2,
          bad,
        );
      }
      assert.equal(await json(homes.home, ['settings', 'get', 'codexDataRetentionDays']), 45);
    });

    it("covers the user's own Codex home only once it is added", async () => {
      const home = tempFolder();
      const { file } = new Rollout(rootOf(home));
      age(home, 400);
      assert.match((await act(home, ['reclaim'])).notes.join(), /covers no Codex home/);
      assert.ok(fs.existsSync(file));
      await setSetting(home, 'reclaimHomes', ['~/.codex']);
      await change(home, ['reclaim']);
      assert.deepEqual(exists(file, rootOf(home)), [false, true]);
    });

    it('keeps what is pinned, kept or saved, with its fork bases, subagents and generated images', async () => {
      const homes = new Homes();
      const [pinned, inSection, inDesktop, kept, saved, grandBase, unwanted] = Array.from(
        { length: 7 },
        () => homes.session('a', 400),
      );
      const base = homes.session('a', 400, { base: grandBase });
      const fork = homes.session('a', 1, { base });
      const subagent = homes.session('a', 400, { parent: saved.id });
      const itsSubagent = homes.session('a', 400, { parent: subagent.id });
      const images = [saved, subagent, base].map(({ id }) =>
        homes.file('a', `generated_images/${id}/a.png`, 400),
      );
      codexIndex(homes.root('a'), [
        { ...pinned, pinned: 1 },
        { ...inSection, section: '01984de2-8f74-7c91-a3b2-5c5e937cf318' },
      ]);
      homes.file(
        'a',
        '.codex-global-state.json',
        400,
        JSON.stringify({ 'pinned-thread-ids': [inDesktop.id] }),
      );
      await setSetting(homes.home, 'keptSessions', [kept.id]);
      await homes.use({ a: [saved.id] });
      assert.match(await homes.reclaim(), /\(0 folders, 1 file\)/);
      assert.deepEqual(
        exists(
          unwanted,
          pinned,
          inSection,
          inDesktop,
          kept,
          saved,
          grandBase,
          base,
          fork,
          subagent,
          itsSubagent,
          ...images,
        ),
        [false, ...Array(13).fill(true)],
      );
    });

    const DOUBTS = {
      'no project list is named': (homes) => homes.use(),
      'the project list is missing': (homes) => homes.use(null),
      'the pins are unreadable': (homes) =>
        homes.file('a', 'state_5.sqlite', 400, 'not a database'.repeat(99)) && homes.use({ a: [] }),
      "the desktop app's pins are unreadable": (homes) =>
        homes.file('a', '.codex-global-state.json', 400, '{') && homes.use({ a: [] }),
    };
    for (const [name, arrange] of Object.entries(DOUBTS)) {
      it(`only offers old transcripts when ${name}, and still takes old logs`, async () => {
        const homes = new Homes();
        const [first, base] = [homes.session('a', 400), homes.session('a', 400)];
        const fork = homes.session('a', 400, { base });
        const log = homes.file('a', 'logs_2.sqlite', 400);
        await arrange(homes);
        const { offers } = await act(homes.home, ['reclaim']);
        assert.deepEqual(
          [offers.map((offer) => offer.path).sort(), exists(first, base, fork, log)],
          [
            [first.file, base.file, fork.file],
            [true, true, true, false],
          ],
        );
        assert.match(
          await homes.reclaim('--pick', first.file, base.file),
          /base or a subagent of a session that stays/,
        );
        assert.deepEqual(exists(first, base, fork), [false, true, true]);
      });
    }

    it('removes nothing for its age while a retention that a program shortened is unconfirmed', async () => {
      const homes = new Homes();
      const session = homes.session('a', 400);
      await homes.use({ a: [] });
      const file = await json(homes.home, ['settings', 'path']);
      fs.writeFileSync(
        file,
        JSON.stringify({
          ...JSON.parse(fs.readFileSync(file)),
          codexDataRetentionDays: 7,
          confirmedRetentionDays: 90,
        }),
      );
      assert.match(await homes.reclaim(), /Nothing to reclaim[^]*until you confirm/);
      await setSetting(homes.home, 'codexDataRetentionDays', 7);
      await homes.reclaim();
      assert.deepEqual(exists(session), [false]);
    });
  });

  describe('of orphans', () => {
    it('removes a home that the list leaves out, whole, even under Forever', async () => {
      const homes = new Homes();
      homes.file('orphan', 'auth.json', 2);
      const [used, orphan] = [homes.idle('Used'), homes.idle('orphan')];
      await homes.use(`\ufeff{ "homes": { "used": {} } }\r\n`);
      await setSetting(homes.home, 'codexDataRetentionDays', 0);
      assert.match(await homes.reclaim(), /^Freed [\d.]+ kB \(1 folder, 0 files\)\.$/m);
      assert.deepEqual(exists(used, orphan), [true, false]);
    });

    for (const list of [
      null,
      '',
      '{',
      '{}',
      '{"homes":{}}',
      '{"homes":[{}]}',
      '{"homes":{"a":{"savedSessions":"all"}}}',
    ]) {
      it(`never reads the list ${list} as "no projects"`, async () => {
        const homes = new Homes();
        const root = homes.idle('a', { cwd: path.join(homes.home, 'deleted') });
        await homes.use(list);
        const { done, offers, notes } = await act(homes.home, ['reclaim', '--pick', root]);
        assert.deepEqual([done, offers, exists(root)], [[], [], [true]]);
        assert.match(
          notes.join(),
          /projects\.json (cannot be read|is empty).*no home counts as an orphan/,
        );
      });
    }

    it('spares a home that changed lately or since the list, or that holds worktrees, pins or kept sessions', async () => {
      const homes = new Homes();
      homes.file('worktrees', 'worktrees/a/main.rs', 2);
      const pinned = homes.session('pinned', 2);
      codexIndex(homes.root('pinned'), [{ ...pinned, pinned: 1 }]);
      await setSetting(homes.home, 'keptSessions', [homes.session('kept', 2).id]);
      homes.file('unreadable-pins', 'state_5.sqlite', 2, 'not a database'.repeat(99));
      const [lately, since, ...others] = [
        'lately',
        'since',
        'worktrees',
        'pinned',
        'kept',
        'unreadable-pins',
      ].map((name) => homes.idle(name));
      age(lately, 0.5 / 24);
      homes.idle('other');
      await homes.use({ other: [] });
      age(since, 0.5);
      age(homes.listFile, 1);
      await homes.reclaim();
      assert.deepEqual(exists(lately, since, ...others), Array(6).fill(true));
      age(homes.listFile, 0);
      await homes.reclaim();
      assert.deepEqual(exists(lately, since, ...others), [true, false, true, true, true, true]);
    });

    it('with no list, only offers a home whose projects are all gone from a volume that is there', async () => {
      const homes = new Homes();
      const deleted = path.join(homes.home, 'deleted');
      homes.session('partly', 2, { cwd: deleted });
      const [gone, ...others] = [
        homes.idle('gone', { cwd: deleted }),
        homes.idle('partly'),
        homes.idle('unplugged', { cwd: '/Volumes/Backup/app' }),
      ];
      await homes.use();
      const { offers, done } = await act(homes.home, ['reclaim']);
      assert.deepEqual([offers.map((offer) => offer.path), done], [[gone], []]);
      await homes.reclaim('--pick', gone, ...others);
      assert.deepEqual(exists(gone, ...others), [false, true, true]);
    });
  });

  it('never touches a home in which the real Codex runs, and sweeps the others', async () => {
    const homes = new Homes();
    const user = tempFolder();
    const [busy, idle] = [homes.session('busy', 400), homes.session('idle', 400)];
    const temp = homes.file('busy', '.tmp/marketplaces/.staging/marketplace-upgrade-1/a', 400);
    fs.symlinkSync(homes.root('busy'), rootOf(user), 'junction');
    await homes.use({ busy: [], idle: [] });
    await using _codex = await Codex.start(CODEX.current, user);
    const before = snapshot([busy.file, temp]);
    assert.match(
      await homes.reclaim(),
      /\(0 folders, 1 file\)\. 1 folder left alone for running agents\./,
    );
    assert.deepEqual([snapshot([busy.file, temp]), exists(idle)], [before, [false]]);
  });

  it('says why gigabytes remain', async () => {
    const homes = new Homes();
    const { file } = homes.session('a', 1);
    for (let i = 0; i < 11; i++) fs.appendFileSync(file, Buffer.alloc(100e6, 32));
    await homes.use({ a: [] });
    assert.match(
      await homes.reclaim(),
      /1\.1 GB remains: 1\.1 GB in sessions that are saved, needed or used in the last 90 days/,
    );
    fs.rmSync(homes.home, { recursive: true });
  });
});
