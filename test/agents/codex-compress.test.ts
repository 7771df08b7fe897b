import assert from 'node:assert/strict';
import fs from 'node:fs';
import zlib from 'node:zlib';
import { Codex, everyLook, LOOKS, observe } from '../rigs/codex.ts';
import { CODEX, codexBinary } from '../rigs/versions.ts';
import { analysisOf, change, json, refusal, sessionsOf } from '../support/cli.ts';
import { leftovers, snapshot, transcriptsIn } from '../support/home.ts';
import { codexHome } from '../support/real-homes.ts';
import { assertSameTexts, MEDIA_RUN } from '../support/same.ts';

const using = (version) => ({ env: { CODEX_BIN: codexBinary(version) } });

for (const version of [CODEX.current, CODEX.legacy]) {
  describe(`Compress, with Codex ${version}`, () => {
    it('keeps resume, fork, the UI and a revert to any turn, and Undo restores every byte', async () => {
      const { home, ids, transcripts, fileOf } = await codexHome(version);
      const looks = async () => {
        const seen = await everyLook(version, home, {
          images: ids.images,
          fork: ids.fork,
          archived: ids.archived,
        });
        for (let turns = 1; turns <= 14; turns++)
          seen[`back ${turns}`] = await observe(version, home, LOOKS.takeBack(ids.images, turns));
        return seen;
      };
      const [bytes, before] = [snapshot(transcripts), await looks()];
      const { notes } = await json(home, ['compress', ids.images, '--dry-run'], using(version));
      assert.match(
        notes.join(),
        new RegExp(
          `Resuming it will take ${(fs.statSync(fileOf(ids.images)).size / 1e6).toPrecision(3).replace(/0$/, '')} MB`,
        ),
      );

      await change(home, ['compress', '--all'], using(version));
      assert.deepEqual(
        transcriptsIn(home),
        transcripts.map((file) => `${file}.zst`),
      );
      assert.ok((await sessionsOf(home)).every((session) => session.compressed && session.title));
      assertSameTexts(await looks(), before);

      await change(home, ['undo', '--all']);
      assert.deepEqual(snapshot(transcriptsIn(home)), bytes);
      assert.deepEqual(leftovers(home), []);
    });

    it('optimizes, undoes and removes media in compressed sessions, with compressed forks', async () => {
      const { home, ids, transcripts, fileOf } = await codexHome(version);
      const threads = { images: ids.images, fork: ids.fork };
      const [bytes, before] = [snapshot(transcripts), await everyLook(version, home, threads)];
      await change(home, ['compress', '--all'], using(version));
      await change(home, ['optimize', ids.images]);
      assert.ok(transcriptsIn(home).every((file) => file.endsWith('.zst')));
      assert.ok((await analysisOf(home, ids.images)).references > 0);
      assertSameTexts(await everyLook(version, home, threads), before);
      await change(home, ['undo', '--all']);
      assert.deepEqual(snapshot(transcriptsIn(home)), bytes);

      await change(home, ['compress', '--all'], using(version));
      await change(home, ['remove-media', ids.images, ids.fork]);
      assert.ok(
        !MEDIA_RUN.test(
          zlib.zstdDecompressSync(fs.readFileSync(`${fileOf(ids.images)}.zst`)).toString(),
        ),
      );
      for (const [name, seen] of Object.entries(await everyLook(version, home, threads)))
        assert.ok(!MEDIA_RUN.test(seen) && seen.includes('round 3'), name);
    });
  });
}

describe('Compress', () => {
  it('refuses a fork base when an older Codex uses the home, and names it', async () => {
    const { home, ids } = await codexHome(CODEX.current);
    const reason = await refusal(home, ['compress', ids.images], using(CODEX.legacy));
    assert.ok(
      reason.includes(`${codexBinary(CODEX.legacy)} is version ${CODEX.legacy}`) &&
        reason.includes('0.152.0'),
      reason,
    );
    await change(home, ['compress', ids.editor], using(CODEX.legacy));
  });

  it('works on what Codex itself compressed, and leaves it compressed', async () => {
    const { home, ids, fileOf } = await codexHome(CODEX.current);
    const file = fileOf(ids.images);
    const before = await everyLook(CODEX.current, home, { images: ids.images, fork: ids.fork });
    fs.utimesSync(file, new Date(0), new Date(Date.now() - 30 * 86_400_000));
    {
      await using codex = await Codex.start(CODEX.current, home);
      await codex.call('rollout/compress');
      while (fs.existsSync(file)) await new Promise((resolve) => setTimeout(resolve, 50));
    }
    assert.ok((await change(home, ['optimize', ids.images])).freedBytes > 0);
    assert.deepEqual([fs.existsSync(file), fs.existsSync(`${file}.zst`)], [false, true]);
    assertSameTexts(
      await everyLook(CODEX.current, home, { images: ids.images, fork: ids.fork }),
      before,
    );
  });
});
