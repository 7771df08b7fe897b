import assert from 'node:assert/strict';
import fs from 'node:fs';
import { act } from '../support/cli.ts';
import { base64 } from '../support/content.ts';
import { age, digest, tempFolder } from '../support/home.ts';
import { rootOf } from '../support/stores.ts';
import { ClaudeTranscript, imagePart, Rollout } from '../support/transcripts.ts';

const usualRollout = (home, number) => new Rollout(rootOf(home), { number, legacy: true }).withRepeats([base64('a', 40_000)]);

const PAST_LIMITS = {
  'too many parts in a line': {
    cause: /over 2,000,000 .*past our limit/,
    write: (home) => new ClaudeTranscript(home).user('Hello.').user(Array(2_100_000).fill({})),
  },
  'too many distinct pictures': {
    cause: /over 250,000 distinct pictures/,
    write(home) {
      const rollout = usualRollout(home, 1);
      for (let line = 0; line < 251; line++) rollout.add(['response_item', rollout.message('user', base64(line, 100_000).match(/.{100}/g).map(imagePart))]);
      return rollout;
    },
  },
};

describe('A transcript past a limit', () => {
  for (const [name, { cause, write }] of Object.entries(PAST_LIMITS)) {
    it(`is refused for ${name}, and the others are still done`, async () => {
      const home = tempFolder();
      const [past, usual] = [write(home), usualRollout(home, 2)];
      age(home, 1);
      const before = digest(past.file);
      const { done, leftAlone } = await act(home, ['optimize', '--all']);
      assert.match(leftAlone[0].reason, cause);
      assert.deepEqual([done.map((item) => item.path), digest(past.file)], [[usual.file], before]);
      fs.rmSync(home, { recursive: true });
    });
  }
});
