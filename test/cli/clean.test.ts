import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Codex } from '../rigs/codex.ts';
import { CODEX, codexBinary } from '../rigs/versions.ts';
import { act, change, json, refusal, run, setSetting } from '../support/cli.ts';
import { base64 } from '../support/content.ts';
import { age, link, pathsIn, put, snapshot, tempFolder, transcriptsIn } from '../support/home.ts';
import { putStoredFiles, rootOf } from '../support/stores.ts';
import { ClaudeTranscript, GeminiJournal, Rollout } from '../support/transcripts.ts';

const EVERYTHING = ['clean', 'caches', 'logs', 'temp', 'old-versions', 'vm-bundles'];
describe('Removal', () => {
  it('at its widest takes all that is on an allowlist, and no protected or unknown file, and follows no link', async () => {
    const [home, outside] = [tempFolder(), tempFolder()];
    const rows = putStoredFiles(home);
    for (const name of ['a', 'rootfs.img', '1.0.0/a', '2.0.0/a', 'arg0/a', 'main.log'])
      put(outside, name);
    const claude = new ClaudeTranscript(home).turn('Hello.', { picture: base64(1, 9000) });
    new GeminiJournal(home, { project: '/projects/p' }).turn('Hello.');
    for (const root of [rootOf(home), path.join(home, '.agentsroom/codex/proj-1')])
      new Rollout(root, { legacy: true }).turn('Hello.');
    const insideWhatGoes = [
      '.claude/cache/link',
      '.codex/shell_snapshots/link',
      `.claude/file-history/${claude.id}/link`,
    ].map((name) => link(outside, path.join(home, name)));
    const linked = [
      '.claude/logs',
      '.claude/usage-data',
      '.codex/sessions/2020',
      '.config/Claude/GPUCache',
      '.config/Claude/claude-code-vm',
      '.agentsroom/codex/linked',
      '.cache/opencode/link',
    ];
    const links = [...linked, '.agentsroom/codex/proj-1/generated_images'].map((name) =>
      link(outside, path.join(home, name)),
    );
    const decoys = [
      put(home, '.agentsroom/codex/not-a-home/thesis.docx'),
      put(home, '.agentsroom/codex/notes.txt'),
      put(home, '.config/Code/User/settings.json'),
    ];
    const projectList = put(
      home,
      'projects.json',
      JSON.stringify({ homes: { 'proj-1': { savedSessions: [] } } }),
    );
    age(home, 400);
    age(outside, 400);
    age(projectList, 1);
    await setSetting(home, 'generatedHomes', [
      { folder: path.join(home, '.agentsroom/codex'), projectList },
    ]);
    await setSetting(home, 'reclaimHomes', [rootOf(home)]);
    const staying = [
      ...rows
        .filter((row) => !row.cleaned && !row.name.includes('generated_images'))
        .map((row) => row.file),
      ...links,
      ...decoys,
      ...pathsIn(outside),
    ];
    const before = snapshot(staying);

    await change(home, ['reclaim', '--keep-days', '1']);
    age(home, 400);
    const { freedBytes } = await change(home, EVERYTHING);
    await change(home, ['delete', '--all'], { env: { CODEX_BIN: codexBinary(CODEX.current) } });
    assert.deepEqual(snapshot(staying), before);
    assert.deepEqual(
      [...rows.filter((row) => row.cleaned).map((row) => row.file), ...insideWhatGoes].filter(
        (file) => fs.lstatSync(file, { throwIfNoEntry: false }),
      ),
      [],
    );
    assert.deepEqual(
      [transcriptsIn(home).filter((file) => !file.includes('chatSessions')), freedBytes > 0],
      [[], true],
    );
  });

  it('frees what Clean promised, and says what each item is and costs', async () => {
    const home = tempFolder();
    putStoredFiles(home);
    age(home, 2);
    const { plannedBytes, notes } = await json(home, [...EVERYTHING, '--dry-run']);
    assert.match(notes.join('\n'), /VM system image \(vm bundles\): It is downloaded again/);
    assert.equal((await change(home, EVERYTHING)).freedBytes, plannedBytes);
  });

  it('takes the backup of the chat database only when it is named', async () => {
    const home = tempFolder();
    const backup = put(home, '.config/Cursor/User/globalStorage/state.vscdb.backup');
    await act(home, EVERYTHING);
    assert.ok(fs.existsSync(backup));
    await change(home, ['clean', backup]);
    assert.deepEqual(
      [fs.existsSync(backup), (await run(home, ['clean', path.dirname(backup), '--yes'])).code],
      [false, 2],
    );
  });

  it('keeps the version that the launcher leads to', async () => {
    const home = tempFolder();
    const [used, old, newest] = ['2.0.1', '2.0.2', '2.0.10'].map((version) =>
      put(home, `.local/share/claude/versions/${version}`),
    );
    fs.mkdirSync(path.join(home, '.local/bin'));
    fs.symlinkSync(used, path.join(home, '.local/bin/claude'));
    await change(home, ['clean', 'old-versions']);
    assert.deepEqual(
      [used, old, newest].map((file) => fs.existsSync(file)),
      [true, false, true],
    );
  });

  it('takes stale staging and unused versions while the real Codex runs, and its logs once it has quit', async () => {
    const home = tempFolder();
    const staging = (name) =>
      path.dirname(put(rootOf(home), `.tmp/marketplaces/.staging/marketplace-upgrade-${name}/a`));
    const [stale, fresh] = [age(staging('stale'), 2), staging('fresh')];
    const [unused] = ['0.1.0', '0.2.0'].map((version) =>
      put(rootOf(home), `packages/standalone/releases/${version}/codex`),
    );
    const logs = path.join(rootOf(home), 'logs_2.sqlite');
    {
      await using codex = await Codex.start(CODEX.current, home);
      await codex.turn(await codex.newThread(), 'Hello.');
      const { leftAlone } = await change(home, EVERYTHING);
      assert.match(
        leftAlone.find((item) => item.path === logs).reason,
        /^Quit Codex to free [\d.]+ [kM]B\.$/,
      );
      assert.deepEqual(
        [stale, unused, fresh, logs].map((file) => fs.existsSync(file)),
        [false, false, true, true],
      );
    }
    await change(home, ['clean', 'logs']);
    assert.deepEqual(
      fs.readdirSync(rootOf(home)).filter((name) => name.startsWith('logs_')),
      [],
    );
    await using codex = await Codex.start(CODEX.current, home);
    assert.equal((await codex.call('thread/list', { modelProviders: [] })).data.length, 1);
  });

  it("leaves an editor's caches while its lock names a live process", async () => {
    const home = tempFolder();
    put(home, '.config/Cursor/Cache/a');
    put(home, '.config/Cursor/code.lock', String(process.pid));
    assert.match(await refusal(home, ['clean', 'caches']), /Quit Cursor to free/);
  });

  it('does not delete through a linked projects folder', async () => {
    const [home, disk] = [tempFolder(), tempFolder()];
    const { file } = new ClaudeTranscript(disk).turn('Hello.');
    link(path.join(age(disk, 1), '.claude/projects'), path.join(home, '.claude/projects'));
    assert.match(await refusal(home, ['delete', '--all']), /follow no link/);
    assert.ok(fs.existsSync(file));
  });

  it('lists each of 67 descendants before deleting', async () => {
    const home = tempFolder();
    const root = new Rollout(rootOf(home), { number: 0 });
    const descendants = [];
    for (let number = 1; number <= 67; number++)
      descendants.push(
        new Rollout(rootOf(home), { number, parent: (descendants[number >> 1] ?? root).id }),
      );
    const { code, stderr } = await run(home, ['delete', root.id], {
      env: { CODEX_BIN: codexBinary(CODEX.current) },
    });
    assert.deepEqual([code, descendants.filter(({ id }) => !stderr.includes(id))], [2, []]);
    assert.match(stderr, /1 session and 67 subagents will be gone for good/);
  });

  for (const [content, fault] of [
    ['{"keptSessions": [', /JSON/],
    ['{"codexDataRetentionDays": -1}', /codexDataRetentionDays: must be a whole number/],
    ['{"keptSesions": []}', /keptSesions: is not a setting/],
    ['[]', /JSON object/],
  ]) {
    it(`does not run on the settings ${content}, while a scan does`, async () => {
      const home = tempFolder();
      put(home, '.claude/cache/a');
      new ClaudeTranscript(home).turn('Hello.');
      age(home, 400);
      put('', await json(home, ['settings', 'path']), content);
      const before = snapshot(path.join(home, '.claude'));
      for (const args of [
        EVERYTHING,
        ['delete', '--all'],
        ['reclaim'],
        ['reclaim', '--keep-days', '7'],
      ]) {
        const { code, stderr } = await run(home, [...args, '--yes']);
        assert.ok(code === 1 && fault.test(stderr) && stderr.includes('settings.json'), stderr);
      }
      assert.deepEqual(
        [snapshot(path.join(home, '.claude')), (await json(home, ['scan'])).problems.length],
        [before, 1],
      );
    });
  }
});
