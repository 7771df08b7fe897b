import assert from 'node:assert/strict';
import fs from 'node:fs';
import { claudeRules } from '../../src/agents/claude-code/rules.ts';
import { codexRules } from '../../src/agents/codex/rollout/rules.ts';
import { geminiRules } from '../../src/agents/gemini/rules.ts';
import { fill } from '../../src/jsonl/byte-source.ts';
import { FileSource } from '../../src/jsonl/source.ts';
import { EditedSource } from '../../src/storage/edits/edited-source.ts';
import { optimizeEdits } from '../../src/storage/edits/optimize.ts';
import { Sources } from '../../src/storage/edits/sources.ts';
import { readTranscript } from '../../src/storage/edits/transcript.ts';
import { countUnresolved, undoEdits } from '../../src/storage/edits/undo.ts';
import { proveUndo } from '../../src/storage/edits/verify.ts';
import { ProgressMeter } from '../../src/system/progress-meter.ts';
import { formatReference, parseReference } from '../../src/transcript/inline-reference.ts';
import { base64 } from '../support/content.ts';
import { put, tempFolder } from '../support/home.ts';
import { ClaudeTranscript, GeminiJournal, Rollout } from '../support/transcripts.ts';

const meter = new ProgressMeter();
const PICTURE = base64(1, 40_000);
const WRITERS = {
  Codex: [codexRules, (home) => new Rollout(home).withRepeats([PICTURE])],
  'Claude Code': [
    claudeRules,
    (home) => new ClaudeTranscript(home).turn('Look.', { picture: PICTURE }),
  ],
  'Gemini CLI': [
    geminiRules,
    (home) => new GeminiJournal(home).turn('Look.', { picture: PICTURE }).resume().resume(),
  ],
};

async function edited({ path, index }, edits) {
  using source = new EditedSource(new FileSource(path), edits);
  const bytes = Buffer.alloc(index.length + edits.growth);
  await fill(source, bytes);
  return bytes;
}

describe('References', () => {
  it('count only at the place for which they were sealed', () => {
    const referent = {
      noun: 'picture',
      content: `${'a'.repeat(43)}:5000`,
      before: 'ew',
      after: 'fQ',
    };
    const text = formatReference(referent, 'message#0');
    assert.deepEqual(parseReference(text, ['other#0', 'message#0']), referent);
    assert.equal(parseReference(text, ['message#1']), undefined);
    assert.equal(parseReference(text.replace(':5000', ':5001'), ['message#0']), undefined);
    assert.equal(parseReference(`You wrote ${text}`, ['message#0']), undefined);
  });

  for (const [agent, [rules, write]] of Object.entries(WRITERS)) {
    const read = (bytes) => readTranscript(put(tempFolder(), 'chat.jsonl', bytes), rules, {});
    const optimize = async () => {
      const bytes = fs.readFileSync(write(tempFolder()).file);
      const original = await read(bytes);
      return {
        bytes,
        original,
        optimized: await edited(original, await optimizeEdits(original, [], meter)),
      };
    };

    it(`stand for every byte that Optimize takes from ${agent}`, async () => {
      const { bytes, optimized } = await optimize();
      assert.ok(optimized.length < bytes.length - 30_000);
      const transcript = await read(optimized);
      using sources = new Sources(transcript.index);
      await sources.lookIn(transcript, meter);
      assert.deepEqual(await edited(transcript, undoEdits(transcript.index, sources.get)), bytes);
    });

    it(`are not resolved by other content of the same length, for ${agent}`, async () => {
      const { original, optimized } = await optimize();
      const damaged = await read(optimized.toString().replaceAll(PICTURE, base64(2, 40_000)));
      using sources = new Sources(damaged.index);
      await sources.lookIn(damaged, meter);
      assert.ok(countUnresolved(damaged.index, sources.get) > 0);
      await assert.rejects(proveUndo(original, damaged, meter), /did not pass its check/);
    });
  }
});
