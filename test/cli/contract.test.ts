import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import {
  act,
  analysisOf,
  change,
  CLI,
  json,
  onTerminal,
  refusal,
  run,
  sessionsOf,
} from '../support/cli.ts';
import { base64, textLines } from '../support/content.ts';
import { age, sizeOf, snapshot, tempFolder, transcriptsIn } from '../support/home.ts';
import { rootOf } from '../support/stores.ts';
import { ClaudeTranscript, Rollout } from '../support/transcripts.ts';

function sample() {
  const home = tempFolder();
  const large = new Rollout(rootOf(home), { number: 1 }).withRepeats([base64(1, 400_000)]);
  const small = new Rollout(rootOf(home), {
    number: 0x20000,
    source: 'cli',
    archived: true,
  }).withRepeats([base64(2, 20_000)]);
  const claude = new ClaudeTranscript(home).turn('Look.', {
    picture: base64(3, 300_000),
    output: textLines('out', 4000),
    thinking: textLines('think', 5000),
  });
  claude.delegate(Array.from({ length: 12 }, (_, i) => textLines(i, 300)));
  age(home, 1);
  age(small.file, 40);
  return { home, large, small, claude };
}

describe('The command line', () => {
  it('selects by id, prefix, path, agent, size and age', async () => {
    const { home, large, small, claude } = sample();
    const ids = async (...args) => (await sessionsOf(home, ...args)).map((session) => session.id);
    assert.deepEqual(await ids(), [claude.id, large.id, small.id]);
    assert.deepEqual(await ids(large.id, small.id.slice(0, 8), path.relative(home, claude.file)), [
      large.id,
      small.id,
      claude.id,
    ]);
    assert.deepEqual(
      [
        await ids('--agent', 'codex', '--min-size', '1MB'),
        await ids('--min-size', '3MiB'),
        await ids('--older-than', '30d'),
      ],
      [[large.id], [claude.id], [small.id]],
    );
  });

  it('ends with 2 and changes nothing on wrong usage, no selection or no confirmation', async () => {
    const { home, large } = sample();
    const before = snapshot(transcriptsIn(home));
    const wrong = {
      'optimize --yes': /Name the sessions/,
      [`optimize ${large.id}`]: /no terminal to confirm on/,
      'optimize 0199 --yes': /matches 2 sessions/,
      'optimize nothing --yes': /No session matches/,
      [`optimize ${CLI} --yes`]: /not a transcript in any store/,
      'remove-media --older-than 30 --yes': /such as 30d/,
      'remove-media --older-than 3m --yes': /such as 30d/,
      'remove-media --min-size lots --yes': /such as 50MB/,
      'remove-media --agent nobody --yes': /Allowed choices/,
      'trim --all --only everything --yes': /Choose from/,
      'clean sessions --yes': /not something that Clean removes/,
      optimise: /optimise/,
      '--home= scan': /no such folder/,
    };
    for (const [line, message] of Object.entries(wrong)) {
      const { code, stdout, stderr } = await run(home, line.split(' '));
      assert.ok(code === 2 && stdout === '' && message.test(stderr), `${line}: ${code} ${stderr}`);
    }
    assert.equal((await run(home, ['optimize', '--all', '--dry-run', '--yes'])).code, 0);
    assert.deepEqual(snapshot(transcriptsIn(home)), before);
  });

  it('frees within 5% of what it promised, for each action and each choice of Trim', async () => {
    for (const args of [
      ['optimize'],
      ['remove-media'],
      ['trim'],
      ...['progress', 'tool-output', 'thinking'].map((choice) => ['trim', '--only', choice]),
    ]) {
      const { home } = sample();
      const size = sizeOf(...transcriptsIn(home));
      const { plannedBytes } = await json(home, [...args, '--all', '--dry-run']);
      const { freedBytes, freeDisk } = await change(home, [...args, '--all']);
      for (const other of [plannedBytes, size - sizeOf(...transcriptsIn(home))])
        assert.ok(
          Math.abs(other - freedBytes) < 0.05 * freedBytes,
          `${args}: ${other} and ${freedBytes}`,
        );
      assert.ok(freeDisk.before > 0 && freeDisk.after > 0);
    }
  });

  it("follows Trim's thresholds, and keeps the thinking of an unfinished turn", async () => {
    const { home, claude } = sample();
    claude
      .user('Go on.')
      .assistant({ type: 'thinking', thinking: textLines('open', 5000), signature: 's' })
      .assistant({ type: 'tool_use', id: 't', name: 'Bash', input: {} });
    age(home, 1);
    assert.match(
      await refusal(home, ['trim', claude.id, '--output-over', '5MB', '--thinking-over', '5MB']),
      /nothing large enough/,
    );
    assert.match(await refusal(home, ['remove-media', claude.id]), /last turn is unfinished/);
    await change(home, ['trim', claude.id]);
    const text = fs.readFileSync(claude.file, 'utf8');
    assert.deepEqual([text.includes('think line'), text.includes('open line 4999')], [false, true]);
  });

  it('cuts text between characters, whatever it holds', async () => {
    const home = tempFolder();
    const claude = new ClaudeTranscript(home);
    for (const unit of ['😀', 'é', '\\', '\u0001', '\\u'])
      for (let pad = 0; pad < 12; pad++)
        claude.turn('Go.', { output: 'x'.repeat(pad) + unit.repeat(9000) });
    fs.appendFileSync(
      claude.file,
      fs.readFileSync(claude.file, 'utf8').replaceAll('😀', '\\ud83d\\ude00'),
    );
    await change(age(home, 1), ['trim', claude.id]);
    const cut = new TextDecoder('utf8', { fatal: true })
      .decode(fs.readFileSync(claude.file))
      .trim()
      .split('\n')
      .flatMap((line) => JSON.parse(line).toolUseResult?.stdout ?? []);
    assert.deepEqual(
      [
        cut.length,
        cut.filter(
          (text) => !text.isWellFormed() || !/\n\[[\d.]+ kB cut by Agent Storage\]$/.test(text),
        ),
      ],
      [120, []],
    );
  });

  it('refuses Compress with no evidence of which Codex reads the home', async () => {
    const { home, large } = sample();
    age(home, 60);
    assert.match(await refusal(home, ['compress', large.id]), /found no Codex/);
    new Rollout(rootOf(home), { number: 0x30000, source: 'cli', version: '0.136.0' });
    assert.match(
      await refusal(home, ['compress', large.id]),
      /codex_cli_rs .* is version 0\.136\.0.*takes 0\.137\.0/,
    );
  });

  it('is safe as a cron line, and keeps a history', async () => {
    const { home, claude, large } = sample();
    const line = ['optimize', '--agent', 'claude-code', '--min-size', '1MB'];
    assert.deepEqual(
      [(await act(home, line)).done.map((item) => item.path), (await act(home, line)).done],
      [[claude.file], []],
    );
    assert.equal((await analysisOf(home, large.id)).references, 0);
    assert.deepEqual(
      (await json(home, ['history'])).runs.map(({ by, actions, paths }) => [by, actions, paths]),
      [
        ['cli', ['optimize'], []],
        ['cli', ['optimize'], [claude.file]],
      ],
    );
  });

  it('says so on a machine with no agents', async () => {
    const home = tempFolder();
    assert.deepEqual(
      [await run(home, []), fs.readdirSync(home)],
      [{ code: 0, stdout: 'No coding agent has stored anything here.\n', stderr: '' }, []],
    );
  });

  it('asks on a terminal, with a progress bar', async function () {
    if (process.platform !== 'linux') this.skip();
    const { home, large } = sample();
    assert.match(
      await onTerminal(home, ['optimize', large.id], () => 'n'),
      /Optimize 1 session and free 1\.2 MB:[^]*Optimize 1 session and free 1\.2 MB\? \[y\/N\][^]*Nothing was changed/,
    );
    assert.match(
      await onTerminal(home, ['optimize', large.id], () => 'y'),
      /░.*% Optimize: Look at these\.[^]*Freed 1\.2 MB \(1 session\)/,
    );
  });
});
