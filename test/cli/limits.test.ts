import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { act, callsOf, PEAK_MEMORY, peakMiB, run, startCli } from '../support/cli.ts';
import { base64, textLines } from '../support/content.ts';
import { age, digest, put, tempFolder } from '../support/home.ts';
import { rootOf } from '../support/stores.ts';
import { ClaudeTranscript, GeminiJournal, imagePart, Rollout } from '../support/transcripts.ts';

const usualRollout = (home, number) =>
  new Rollout(rootOf(home), { number, legacy: true }).withRepeats([base64('a', 40_000)]);

const PAST_LIMITS = {
  'too many parts in a line': {
    cause: /over 2,000,000 .*past our limit/,
    write: (home) => new ClaudeTranscript(home).user('Hello.').user(Array(2_100_000).fill({})),
  },
  'too many distinct pictures': {
    cause: /over 250,000 distinct pictures/,
    write(home) {
      const rollout = usualRollout(home, 1);
      for (let line = 0; line < 251; line++)
        rollout.add([
          'response_item',
          rollout.message(
            'user',
            base64(line, 100_000)
              .match(/.{100}/g)
              .map(imagePart),
          ),
        ]);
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

describe('A transcript of three million lines', () => {
  const RECORDS = new Map([
    [
      ClaudeTranscript,
      (i) => ({
        type: 'assistant',
        message: { content: [{ type: 'thinking', thinking: `${i}` }] },
      }),
    ],
    [GeminiJournal, (i) => ({ id: `message ${i}`, type: 'user', content: [{ text: 'Go on.' }] })],
  ]);
  for (const [Transcript, record] of RECORDS) {
    it(`is refused before it takes the stated 256 MiB, as a ${Transcript.name}`, async () => {
      const home = tempFolder();
      const transcript = new Transcript(home).turn('Hello.');
      const small = await run(home, ['analyze', '--json'], PEAK_MEMORY);
      for (let first = 0; first < 3e6; first += 1e4)
        transcript.append(...Array.from({ length: 1e4 }, (_, i) => record(first + i)));
      const { stdout, stderr } = await run(home, ['analyze', '--json'], PEAK_MEMORY);
      fs.rmSync(home, { recursive: true });
      assert.match(JSON.parse(stdout).sessions[0].problem, /of memory, so we stopped/);
      assert.ok(peakMiB(stderr) - peakMiB(small.stderr) < 256, `${peakMiB(stderr)} MiB`);
    });
  }
});

describe('An action on many sessions', () => {
  it('does not list the home again for each Codex session', async () => {
    const home = tempFolder();
    for (let number = 0; number < 5000; number++)
      new Rollout(rootOf(home), { number }).turn(
        'Build.',
        [],
        number % 50 ? {} : { output: textLines(number, 400) },
      );
    const listings = await callsOf(
      home,
      ['trim', '--min-size', '50kB', '--yes'],
      'readdirSync',
      'sessions.2026.03.01$',
    );
    fs.rmSync(home, { recursive: true });
    assert.ok(listings < 50, `${listings} listings for 100 sessions`);
  });

  it('looks for forks once, and not again for each Claude Code session that it deletes', async () => {
    const home = tempFolder();
    for (let number = 0; number < 200; number++) {
      const { id, file } = new ClaudeTranscript(home, { number }).turn('Hello.');
      put(path.dirname(file), `${id}/tool-results/a.txt`);
    }
    assert.ok(
      (await callsOf(age(home, 1), ['delete', '--all', '--yes'], 'readFileSync', '\\.bin$')) < 20,
    );
  });

  it('ends at SIGTERM while it plans', async function () {
    if (process.platform === 'win32') this.skip();
    const home = tempFolder();
    for (let number = 0; number < 3000; number++)
      new ClaudeTranscript(home, { number }).turn('Hello.');
    // Planning Delete is the first to ask for a transcript's debug log.
    const script = `import fs from 'node:fs'; const { existsSync } = fs; let isSent;
      fs.existsSync = (file) => { if (/debug/.test(file)) isSent ??= process.kill(process.pid, 'SIGTERM'); return existsSync(file); };`;
    const child = startCli(age(home, 1), ['delete', '--all', '--dry-run'], {
      node: ['--import', `data:text/javascript,${encodeURIComponent(script)}`],
    });
    assert.deepEqual(
      [await child.finish(), child.stdout, child.stderr],
      [1, '', 'Cancelled. Nothing was changed.\n'],
    );
  });
});
