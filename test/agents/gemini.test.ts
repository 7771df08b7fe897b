import assert from 'node:assert/strict';
import fs from 'node:fs';
import { geminiTurn, resumeRequest, runGemini } from '../rigs/gemini.ts';
import { GEMINI } from '../rigs/versions.ts';
import { act, analysisOf, change, refusal, sessionsOf } from '../support/cli.ts';
import { age, sizeOf, transcriptsIn } from '../support/home.ts';
import { geminiHome } from '../support/real-homes.ts';
import { assertSameTexts, MEDIA_RUN } from '../support/same.ts';

const textsIn = (request) =>
  JSON.parse(request)
    .flatMap(({ parts }) => parts.flatMap((part) => part.text ?? []))
    .filter((text) => !/removed\]$/.test(text));

for (const version of [GEMINI.current, GEMINI.old]) {
  describe(`Gemini CLI ${version}`, () => {
    it('is listed with titles, projects and subagents', async () => {
      const { home, ids, fileOf } = await geminiHome(version);
      const sessions = await sessionsOf(home);
      const images = sessions.find((session) => session.id === ids.images);
      assert.deepEqual(
        [sessions.length, images.title, images.origin, images.path],
        [4, 'Look at a picture. READ a.png', 'cli', fileOf(ids.images)],
      );
      assert.match(images.project, /project$/);
      assert.deepEqual(
        sessions
          .filter((session) => session.origin === 'subagent')
          .map((session) => session.parentId),
        [ids.parent],
      );
      assert.equal((await analysisOf(home, ids.siblings)).uniqueMediaCount, 2);
    });

    it('resumes with the same request after Optimize, and Undo restores every byte after it has appended', async () => {
      const { home, ids, fileOf } = await geminiHome(version);
      const file = fileOf(ids.images);
      const readers = [...new Set([version, GEMINI.current])];
      const requests = async () =>
        Object.fromEntries(
          await Promise.all(
            readers.map(async (reader) => [reader, await resumeRequest(reader, home, ids.images)]),
          ),
        );
      const [original, before] = [fs.readFileSync(file), await requests()];
      await change(home, ['optimize', '--all']);
      assert.ok(sizeOf(file) < 0.5 * original.length);
      assertSameTexts(await requests(), before);

      await geminiTurn(version, home, 'One more turn.', { resume: ids.images });
      assert.match(await refusal(home, ['undo', ids.images]), /last 10 minutes/);
      age(home, 1);
      const continued = await requests();
      await act(home, ['optimize', ids.images]);
      assertSameTexts(await requests(), continued);
      await change(home, ['undo', ids.images]);
      assert.ok(fs.readFileSync(file).subarray(0, original.length).equals(original));
      assertSameTexts(await requests(), continued);
    });

    it('resumes with all that was said after Remove media', async () => {
      const { home, ids } = await geminiHome(version);
      const requests = () =>
        Promise.all([ids.images, ids.siblings].map((id) => resumeRequest(version, home, id)));
      const before = await requests();
      await change(home, ['optimize', '--all']);
      await change(home, ['remove-media', '--all']);
      await act(home, ['undo', '--all']);
      for (const file of transcriptsIn(home))
        assert.ok(!MEDIA_RUN.test(fs.readFileSync(file, 'utf8')), file);
      const after = await requests();
      assert.deepEqual(after.map(textsIn), before.map(textsIn));
      for (const request of after) assert.match(request, /\[picture removed\]/);
    });

    it('lists and resumes the others after Delete', async () => {
      const { home, ids, transcripts } = await geminiHome(version);
      await change(home, ['delete', ids.parent, ids.siblings]);
      assert.deepEqual(
        transcriptsIn(home),
        transcripts.filter((file) => file.endsWith(`-${ids.images.slice(0, 8)}.jsonl`)),
      );
      const { output } = await runGemini(version, home, ['--list-sessions']);
      assert.deepEqual(
        [ids.images, ids.parent, ids.siblings].map((id) => output.includes(id)),
        [true, false, false],
      );
      assert.match(await resumeRequest(version, home, ids.images), /The last one/);
      await change(age(home, 1), ['delete', ids.images]);
      assert.deepEqual(transcriptsIn(home), []);
    });
  });
}
