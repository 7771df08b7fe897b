import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import {
  callTool,
  Codex,
  copyCodexHome,
  emit,
  everyLook,
  LOOKS,
  observe,
  pasted,
} from '../rigs/codex.ts';
import { CODEX } from '../rigs/versions.ts';
import { act, analysisOf, change, run } from '../support/cli.ts';
import { base64, dataUrl, png } from '../support/content.ts';
import { pathsIn, put, tempFolder, transcriptsIn } from '../support/home.ts';
import { codexHome } from '../support/real-homes.ts';
import { assertSameTexts, MEDIA_RUN } from '../support/same.ts';

const CAMERA = `[mcp_servers.camera]\nrequired = true\ncommand = '${process.execPath}'\nargs = ['${path.resolve(import.meta.dirname, '../rigs/camera-server.mjs')}']\n`;

const projectionFiles = (home) =>
  pathsIn(home).filter((file) => /thread_history_1\.sqlite/.test(file));
const textsIn = (json) =>
  [...json.matchAll(/"text": ("(?:[^"\\]|\\.)*")/g)]
    .map((match) => match[1])
    .filter((text) => !/removed\]"$/.test(text));

/** The UI history that Codex builds from the rollouts alone. */
function rebuiltUi(version, home, id) {
  const copy = copyCodexHome(home);
  for (const file of projectionFiles(copy)) fs.rmSync(file);
  return observe(version, copy, async (codex) => {
    await codex.call('thread/fork', { threadId: id, ephemeral: true, excludeTurns: true });
    return codex.turns(id);
  });
}

for (const version of [CODEX.current, CODEX.legacy]) {
  describe(`Remove media and Trim, with Codex ${version}`, () => {
    it('leaves no copy of a picture, keeps the text, and says what forks lose', async () => {
      const { home, ids, fileOf } = await codexHome(version);
      const threads = { images: ids.images, ...(version === CODEX.current && { fork: ids.fork }) };
      const before = await everyLook(version, home, threads);
      await change(home, ['optimize', ids.images]);

      const unconfirmed = await run(home, ['remove-media', ids.images]);
      assert.equal(unconfirmed.code, 2);
      assert.match(
        unconfirmed.stderr,
        version === CODEX.current
          ? new RegExp(`shares its pictures with 1 fork.*${ids.fork}`)
          : /copied into 1 fork.*stay/,
      );
      assert.match(unconfirmed.stderr, /cannot be undone/);

      await change(home, ['remove-media', ids.images]);
      for (const file of [fileOf(ids.images), ...projectionFiles(home)])
        assert.ok(!MEDIA_RUN.test(fs.readFileSync(file, 'latin1')), file);
      const after = await everyLook(version, home, threads);
      for (const [name, seen] of Object.entries(after)) {
        assert.ok(!MEDIA_RUN.test(seen), name);
        assert.deepEqual(textsIn(seen), textsIn(before[name]), name);
      }
      assert.equal(
        after['images resume'].match(/\[picture removed\]/g).length,
        before['images resume'].match(/data:image/g).length,
      );
      await act(home, ['undo', ids.images]);
      assert.doesNotMatch(
        fs.readFileSync(fileOf(ids.images), 'utf8'),
        /data:image[^"]{200}|Agent Storage: a/,
      );
    });

    it('removes audio, video, and the pictures of MCP tools, dynamic tools and image generation', async () => {
      const home = tempFolder();
      let id;
      {
        await using codex = await Codex.start(version, home, CAMERA);
        id = await codex.newThread({
          dynamicTools: [
            {
              type: 'function',
              name: 'draw',
              description: 'Draws.',
              inputSchema: { type: 'object', properties: {} },
            },
          ],
        });
        for (const side of [40, 700])
          await codex.turn(
            id,
            callTool(
              'shoot',
              { file: put(home, `${side}.txt`, png(side, side).toString('base64')) },
              'mcp__camera',
            ),
          );
        const called = codex.child.next(
          'the tool call',
          (message) => message.method === 'item/tool/call',
        );
        const answered = called.then((call) =>
          codex.child.send({
            id: call.id,
            result: {
              success: true,
              contentItems: [{ type: 'inputImage', imageUrl: dataUrl(png('drawn', 40)) }],
            },
          }),
        );
        await Promise.all([answered, codex.turn(id, callTool('draw', {}))]);
        // Escaped, so that the prompt itself holds no run of base64.
        const generated = emit({
          type: 'image_generation_call',
          id: 'ig_1',
          status: 'completed',
          result: png('made', 40).toString('base64'),
        });
        await codex.turn(
          id,
          generated.replace(
            /([A-Za-z0-9+/]{200})([A-Z])/g,
            (_, run, letter) => `${run}\\u00${letter.charCodeAt(0).toString(16)}`,
          ),
        );
        await codex.turn(
          id,
          'Listen.',
          { type: 'audio', url: `data:audio/wav;base64,${base64('sound', 4000)}` },
          pasted('last', 40),
        );
      }
      assert.equal((await analysisOf(home, id)).uniqueMediaCount, 7);
      await change(home, ['remove-media', id]);
      for (const file of [...transcriptsIn(home), ...projectionFiles(home)])
        assert.ok(!MEDIA_RUN.test(fs.readFileSync(file, 'latin1')), file);
      const [ui, request] = [
        await observe(version, home, LOOKS.ui(id)),
        await observe(version, home, LOOKS.resume(id)),
      ];
      for (const seen of [ui, request]) assert.equal(seen.match(/After it\./g).length, 2);
      assert.match(request, /\[recording removed\][^]*Listen\./);
      if (version === CODEX.current)
        assertSameTexts({ ui }, { ui: await rebuiltUi(version, home, id) });
    });

    it('trims output that only the UI shows, and sends the model the same', async () => {
      const home = tempFolder();
      let id;
      {
        await using codex = await Codex.start(version, home, CAMERA);
        id = await codex.newThread();
        await codex.turn(id, callTool('exec_command', { cmd: 'seq 1 5000' }));
        await codex.turn(
          id,
          callTool(
            'shoot',
            { file: put(home, 'large.txt', png('large', 700).toString('base64')) },
            'mcp__camera',
          ),
        );
      }
      const before = await everyLook(version, home, { id }, ['resume', 'fork']);
      assert.ok((await change(home, ['trim', id])).freedBytes > 50_000);
      assertSameTexts(await everyLook(version, home, { id }, ['resume', 'fork']), before);
      const ui = await observe(version, home, LOOKS.ui(id));
      assert.match(ui, /\[[\d.]+ [kM]B cut by Agent Storage\]/);
      if (version === CODEX.current)
        assertSameTexts({ ui }, { ui: await rebuiltUi(version, home, id) });
    });
  });
}

it('Remove media settles the references that a fork had copied from the base', async () => {
  const { home, ids } = await codexHome(CODEX.current);
  await change(home, ['optimize', ids.images]);
  let early;
  {
    await using codex = await Codex.start(CODEX.current, home);
    early = await codex.fork(ids.images, (await codex.turns(ids.images))[5].id);
    await codex.compact(early);
  }
  assert.ok((await analysisOf(home, early)).references > 0);
  await change(home, ['remove-media', ids.images]);
  assert.match(await observe(CODEX.current, home, LOOKS.resume(early)), /\[picture removed\]/);
  assert.deepEqual(
    (await act(home, ['undo', '--all'])).notes.filter((note) => /cannot be undone/.test(note)),
    [],
  );
  for (const file of transcriptsIn(home))
    assert.doesNotMatch(fs.readFileSync(file, 'utf8'), /data:image|Agent Storage: a/);
});
