import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import {
  act,
  analysisOf,
  change,
  json,
  PEAK_MEMORY,
  peakMiB,
  refusal,
  run,
} from '../support/cli.ts';
import { base64, textLines, threadId } from '../support/content.ts';
import {
  age,
  digest,
  leftovers,
  put,
  sizeOf,
  snapshot,
  tempFolder,
  transcriptsIn,
} from '../support/home.ts';
import { ClaudeTranscript, GeminiJournal, imagePart, Rollout } from '../support/transcripts.ts';

const PICTURES = [base64('a', 40_000), base64('b', 30_000)];

function codex(options) {
  const home = tempFolder();
  return { home, rollout: new Rollout(path.join(home, '.codex'), options) };
}

async function roundTrip(home, file) {
  const [before, size] = [digest(file), sizeOf(file)];
  await change(home, ['optimize', file]);
  const optimized = sizeOf(file) < 1e8 ? fs.readFileSync(file) : undefined;
  const left = sizeOf(file) / size;
  await change(home, ['undo', file]);
  assert.equal(digest(file), before);
  return { optimized, left };
}

describe('Hard files', () => {
  it('analyses and optimizes a line longer than a string can be, in the memory of a small file', async () => {
    const { home, rollout } = codex({ legacy: true });
    const pictures = ['x', 'y', 'z'].map((seed) => base64(seed, 3_000_000));
    const parts = Buffer.from(pictures.map((data) => JSON.stringify(imagePart(data))).join());
    fs.appendFileSync(
      rollout.file,
      '{"timestamp":"t","type":"compacted","payload":{"replacement_history":[{"type":"message","role":"user","content":[',
    );
    for (let i = 0; i < 64; i++)
      fs.appendFileSync(
        rollout.file,
        Buffer.concat([parts, Buffer.from(i < 63 ? ',' : ']}]}}\n')]),
      );
    assert.ok(sizeOf(rollout.file) > 2 ** 29);
    rollout.compact().turn('One.').turn('Two.');
    for (const args of [
      ['analyze', '--json'],
      ['optimize', '--all', '--yes'],
      ['undo', '--all', '--yes'],
    ]) {
      const { code, stdout, stderr } = await run(home, args, PEAK_MEMORY);
      assert.ok(code === 0 && peakMiB(stderr) < 100, `${args[0]}: ${stderr}`);
      if (args[0] === 'analyze') assert.match(stdout, /"mediaCount":192,"uniqueMediaCount":3/);
      assert.equal(sizeOf(rollout.file) < 10e6, args[0] === 'optimize');
    }
    fs.rmSync(home, { recursive: true });
  });

  it('shrinks a session whose compactions repeat its pictures, as much as its shape allows', async () => {
    const { home, rollout } = codex();
    rollout.withRepeats(PICTURES, 23);
    const {
      mediaBytes,
      mediaCount,
      uniqueMediaCount,
      duplicateMediaBytes,
      compactions,
      mostRepeated,
    } = await analysisOf(home, rollout.id);
    assert.deepEqual(
      [mediaBytes, mediaCount, uniqueMediaCount, duplicateMediaBytes, compactions],
      [25 * 70_000, 50, 2, 24 * 70_000, 23],
    );
    assert.deepEqual(
      mostRepeated.map(({ bytes, copies }) => [bytes, copies]),
      [
        [40_000, 25],
        [30_000, 25],
      ],
    );
    await change(home, ['optimize', rollout.id]);
    assert.equal(
      (await analysisOf(home, rollout.id)).mediaCount,
      6,
      'the first copy, the one that the UI shows, and the last compaction',
    );
  });

  it('counts and deduplicates thousands of small pictures', async () => {
    const { home, rollout } = codex();
    rollout.withRepeats(
      Array.from({ length: 2000 }, (_, i) => base64(i, 4000)),
      6,
    );
    const { mediaCount, uniqueMediaCount } = await analysisOf(home, rollout.id);
    assert.deepEqual([mediaCount, uniqueMediaCount], [16_000, 2000]);
    assert.ok((await roundTrip(home, rollout.file)).left < 0.45);
  });

  it('finds the same in many thousands of repeats, which it packs, and goes on from them in its cache', async () => {
    const { home, rollout } = codex();
    const icons = Array.from({ length: 300 }, (_, i) => base64(i, 2000));
    for (let i = 0; i < 3000; i++) rollout.turn('Run it.', [], { output: textLines(i, 40) });
    rollout.retained = [];
    rollout.withRepeats(icons, 20);
    await analysisOf(home, rollout.id);
    rollout.withRepeats(icons, 1);
    const { mediaCount, savings } = await analysisOf(home, rollout.id);
    const size = sizeOf(rollout.file);
    assert.equal(mediaCount, fs.readFileSync(rollout.file, 'utf8').split('base64,').length - 1);
    const { optimized } = await roundTrip(home, rollout.file);
    assert.ok(
      optimized.toString().split('[Agent Storage: ').length > 10_000 &&
        Math.abs(size - optimized.length - savings.optimize) < 0.05 * savings.optimize,
    );
    for (const action of [['optimize'], ['remove-media'], ['trim', '--output-over', '1kB']])
      await change(home, [...action, '--all']);
    await act(home, ['undo', '--all']);
    assert.doesNotMatch(fs.readFileSync(rollout.file, 'utf8'), /base64,|\[Agent Storage: /);
  });

  for (const whole of [false, true]) {
    it(`shrinks and restores a journal that repeats ${whole ? 'all messages' : 'tool results'} thousands of times in a few lines`, async () => {
      const home = tempFolder();
      const journal = new GeminiJournal(home).turn('Look.', { picture: PICTURES[0] });
      for (let i = 0; i < 300; i++) journal.turn('Read.', { output: textLines(i, 40) });
      for (let i = 0; i < 16; i++) journal.resume(whole);
      age(home, 1);
      const { optimized, left } = await roundTrip(home, journal.file);
      assert.ok(optimized.toString().split('"add":').length > 4500 && left < 0.4, String(left));
      for (const action of ['optimize', 'remove-media', 'undo'])
        await change(home, [action, '--all']);
      const after = fs.readFileSync(journal.file, 'utf8');
      assert.deepEqual(
        [after.includes(PICTURES[0]), after.split('299 line 39').length - 1],
        [false, whole ? 34 : 18],
      );
    });
  }

  it('shrinks and restores the histories of subagents that take turns, change their past, and outgrow what is held of them', async () => {
    const home = tempFolder();
    const transcript = new ClaudeTranscript(home, { version: '2.1.12' }).turn('Hello.');
    const subagents = [1, 2, 3].map(() => transcript.subagent());
    const round = (i) =>
      subagents.forEach(({ call }, n) =>
        call(i === n ? { picture: PICTURES[0] } : textLines(`${n} ${i}`, 60)),
      );
    for (let i = 0; i < 12; i++) round(i);
    // One byte, far from both ends of the history.
    subagents[1].history[9].timestamp = subagents[1].history[9].timestamp.replace('2026', '2027');
    for (let i = 12; i < 16; i++) round(i);
    for (let i = 0; i < 5; i++) subagents[2].call(textLines(i, 15_000));
    age(home, 1);
    assert.equal(
      (await analysisOf(home, transcript.id)).mediaCount,
      fs.readFileSync(transcript.file, 'utf8').split(PICTURES[0]).length - 1,
    );
    assert.ok((await roundTrip(home, transcript.file)).left < 0.3);

    const plain = fs.readFileSync(transcript.file);
    await change(home, ['optimize', '--all']);
    const optimizedSize = sizeOf(transcript.file);
    for (let i = 16; i < 19; i++) round(i);
    const whole = Buffer.concat([plain, fs.readFileSync(transcript.file).subarray(optimizedSize)]);
    for (const action of ['optimize', 'undo']) await change(age(home, 1), [action, '--all']);
    assert.ok(fs.readFileSync(transcript.file).equals(whole));
    await change(home, ['remove-media', '--all']);
    assert.ok(!fs.readFileSync(transcript.file, 'utf8').includes(PICTURES[0]));
    assert.equal((await analysisOf(home, transcript.id)).damagedLines, 0);
    fs.rmSync(home, { recursive: true });
  });

  it('tells apart two pictures that differ in one byte in the middle', async () => {
    const { home, rollout } = codex();
    const first = base64('twin', 900_000);
    rollout.withRepeats([
      first,
      `${first.slice(0, 450_001)}${first[450_001] === 'A' ? 'B' : 'A'}${first.slice(450_002)}`,
    ]);
    assert.equal((await analysisOf(home, rollout.id)).uniqueMediaCount, 2);
    await roundTrip(home, rollout.file);
  });

  it("counts a command's output stored four times as repeated text, and keeps the two copies that are read", async () => {
    const { home, rollout } = codex();
    const output = 'x'.repeat(30_000);
    rollout.turn('Build it.', [], { output });
    assert.equal((await analysisOf(home, rollout.id)).repeatedTextBytes, 90_000);
    const { optimized } = await roundTrip(home, rollout.file);
    assert.deepEqual(
      [...optimized.toString().matchAll(/"(\w+)":"x{30000}"/g)].map((match) => match[1]),
      ['aggregated_output', 'output'],
    );
  });

  it('takes a quoted data URL for text, and never changes it', async () => {
    const { home, rollout } = codex();
    const quoted = [
      `data:image/png;base64,${PICTURES[0]}`,
      `<img src="data:image/svg+xml;base64,${PICTURES[1]}">`,
      JSON.stringify(imagePart(PICTURES[0])),
    ];
    for (const text of quoted) rollout.turn(text, [], { output: text });
    assert.equal((await analysisOf(home, rollout.id)).mediaCount, 0);
    const text = fs.readFileSync(rollout.file);
    rollout.turn('A real one.', [PICTURES[0]]);
    await change(home, ['remove-media', rollout.id]);
    assert.ok(fs.readFileSync(rollout.file).subarray(0, text.length).equals(text));
  });

  it('reports damaged lines, carries them over, and processes the others', async () => {
    const { home, rollout } = codex({ legacy: true });
    const damaged = [
      '\0'.repeat(5000),
      `{"type":"compacted","payload":{"replacement_history":[{"content":[${JSON.stringify(imagePart(PICTURES[0])).slice(0, -20)}`,
      '{"type":"event_',
    ];
    rollout.turn('First.', PICTURES);
    fs.appendFileSync(rollout.file, `${damaged[0]}\n${damaged[1]}\n`);
    rollout.withRepeats([]);
    fs.appendFileSync(rollout.file, damaged[2]);
    const { damagedLines, compactions } = await analysisOf(home, rollout.id);
    assert.deepEqual([damagedLines, compactions], [3, 4]);
    const lines = (await roundTrip(home, rollout.file)).optimized.toString().split('\n');
    assert.ok(damaged.every((line) => lines.includes(line)));
  });

  it('does not count on a compaction that a zeroed block has spoilt, since Codex reads the one before', async () => {
    const { home, rollout } = codex({ legacy: true });
    rollout.withRepeats(PICTURES, 3);
    const bytes = fs.readFileSync(rollout.file);
    const at = bytes.lastIndexOf(PICTURES[0]) + 10_000;
    fs.writeFileSync(rollout.file, bytes.fill(0, at, at + 4096));
    const compactions = (await roundTrip(home, rollout.file)).optimized
      .toString()
      .split('\n')
      .filter((line) => line.includes('"compacted"'));
    assert.deepEqual(
      compactions.map((line) => line.includes(PICTURES[1])),
      [false, true, true],
    );
  });

  it('takes the first of several session_meta lines for the one that counts', async () => {
    const { home, rollout } = codex({ legacy: true, cwd: '/first' });
    rollout
      .add([
        'session_meta',
        { id: threadId(9), cwd: '/second', source: 'cli', history_mode: 'other' },
      ])
      .withRepeats(PICTURES);
    const [{ id, project, origin }] = (await json(home, ['list'])).sessions;
    assert.deepEqual([id, project, origin], [rollout.id, '/first', 'editor']);
    await roundTrip(home, rollout.file);
  });

  for (const hasIds of [true, false]) {
    it(`is byte-exact when a conversation ${hasIds ? 'with' : 'without'} item ids quotes our references, even as whole parts`, async () => {
      const { home, rollout } = codex({ legacy: true });
      if (!hasIds) rollout.message = (role, content) => ({ type: 'message', role, content });
      rollout.withRepeats(PICTURES);
      const { optimized } = await roundTrip(home, rollout.file);
      const part = JSON.parse(
        /\{"type":"input_text","text":"\[Agent Storage[^}]*\}/.exec(optimized)[0],
      );
      rollout.turn(part.text).turn('Look.', [], { output: part.text }).turn(JSON.stringify(part));
      rollout.add(
        ['response_item', rollout.message('user', [part])],
        ['response_item', rollout.message('user', [{ type: 'input_text', text: 'This:' }, part])],
      );
      rollout.withRepeats([]);
      assert.equal((await analysisOf(home, rollout.id)).references, 0);
      await roundTrip(home, rollout.file);
    });
  }

  it('lists a bad file with its size and the cause, never rewrites it, and goes on', async () => {
    const { home, rollout } = codex();
    const root = path.join(home, '.codex');
    rollout.withRepeats(PICTURES);
    const sibling = (number, options) =>
      new Rollout(root, { number, legacy: true, ...options }).withRepeats(PICTURES).file;
    const [empty, notJson, cut, deep, newer] = [2, 3, 4, 5, 6].map((number) => sibling(number));
    fs.writeFileSync(empty, '');
    fs.writeFileSync(notJson, 'These are not\nthe lines you want.\n');
    const compressed = zlib.zstdCompressSync(fs.readFileSync(cut));
    fs.rmSync(cut);
    put(root, path.relative(root, `${cut}.zst`), compressed.subarray(0, compressed.length - 100));
    fs.appendFileSync(deep, `{"a":${'['.repeat(100_000)}${']'.repeat(100_000)}}\n`);
    fs.writeFileSync(newer, fs.readFileSync(newer, 'utf8').replace('"legacy"', '"segmented"'));
    const causes = {
      [empty]: /is empty/,
      [notJson]: /no JSON records/,
      [`${cut}.zst`]: /cut short/,
      [deep]: /nested over 1,000 deep/,
      [newer]: /history mode \(segmented\)/,
    };
    const before = snapshot(Object.keys(causes));

    const { sessions } = await json(home, ['analyze']);
    const { stdout } = await run(home, ['analyze']);
    for (const [file, cause] of Object.entries(causes)) {
      const { problem, bytes } = sessions.find((session) => session.path === file);
      assert.ok(
        cause.test(problem) && cause.test(stdout) && bytes === fs.statSync(file).blocks * 512,
        `${file}: ${problem}`,
      );
    }
    for (const action of ['optimize', 'trim', 'remove-media', 'compress', 'undo']) {
      const { done, leftAlone } = await act(home, [action, '--all']);
      assert.equal(done.length, action === 'trim' ? 0 : 1, action);
      for (const [file, cause] of Object.entries(causes))
        assert.match(leftAlone.find((item) => item.path === file).reason, cause);
    }
    assert.deepEqual([snapshot(Object.keys(causes)), leftovers(home)], [before, []]);
  });

  it('reads every frame of a compressed rollout, past skippable ones', async () => {
    const { home, rollout } = codex();
    const content = fs.readFileSync(rollout.withRepeats(PICTURES).file);
    const skippable = Buffer.from('502a4d1803000000010203', 'hex');
    fs.writeFileSync(
      `${rollout.file}.zst`,
      Buffer.concat([
        skippable,
        zlib.zstdCompressSync(content.subarray(0, 99_999)),
        zlib.zstdCompressSync(content.subarray(99_999)),
        skippable,
      ]),
    );
    fs.rmSync(rollout.file);
    await change(home, ['optimize', rollout.id]);
    await change(home, ['undo', rollout.id]);
    assert.ok(fs.readFileSync(rollout.file).equals(content));
  });

  it('says what Undo cannot find, and restores the rest', async () => {
    const { home, rollout } = codex({ legacy: true });
    rollout.withRepeats(PICTURES);
    await change(home, ['optimize', rollout.id]);
    fs.writeFileSync(
      rollout.file,
      fs.readFileSync(rollout.file, 'utf8').replaceAll(PICTURES[0], base64('another', 40_000)),
    );
    assert.match(
      (await change(home, ['undo', rollout.id])).notes.join(),
      /3 references in .* cannot be undone/,
    );
    assert.equal(fs.readFileSync(rollout.file, 'utf8').split(PICTURES[1]).length - 1, 6);
    assert.match(await refusal(home, ['undo', rollout.id]), /3 references/);
  });

  it('lists and analyses a legacy Gemini chat, and never changes it', async () => {
    const home = tempFolder();
    const journal = new GeminiJournal(home).turn('An old chat.', { picture: PICTURES[0] });
    const file = journal.file.slice(0, -1);
    fs.writeFileSync(
      file,
      JSON.stringify(
        {
          sessionId: journal.id,
          projectHash: 'hash',
          lastUpdated: '2025-01-01T00:00:00Z',
          messages: journal.messages,
        },
        null,
        2,
      ),
    );
    fs.rmSync(journal.file);
    age(home, 1);
    assert.equal((await json(home, ['list'])).sessions[0].title, 'An old chat.');
    const { mediaCount, uniqueMediaCount, damagedLines } = await analysisOf(home, journal.id);
    assert.deepEqual([mediaCount, uniqueMediaCount, damagedLines], [2, 1, 0]);
    assert.match(await refusal(home, ['remove-media', journal.id]), /older format/);
  });
});

describe('A file as it is really saved', () => {
  const eachLine = (spell) => (text) =>
    text.replace(/^.+$/gm, (line) => spell(JSON.parse(line), line));
  const sorted = (value) =>
    JSON.stringify(value, (_, member) =>
      member?.constructor === Object
        ? Object.fromEntries(Object.entries(member).reverse())
        : member,
    );
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const SPELLINGS = {
    'a BOM': (text) => `\ufeff${text}`,
    CRLF: (text) => text.replaceAll('\n', '\r\n'),
    'blank lines': (text) => `\n${text.replaceAll('\n', '\n \n\n')}`,
    'no last newline': (text) => text.trimEnd(),
    spaces: eachLine((record) => JSON.stringify(record, null, 1).replace(/\n */g, ' ')),
    'another key order': eachLine(sorted),
    'escaped slashes': (text) => text.replaceAll('/', '\\/'),
    'Unicode escapes': (text) => text.replace(/[+y;\u0080-\uffff]/g, escaped),
    'lone surrogates, bad UTF-8 and huge integers': (text) =>
      Buffer.from(
        Buffer.from(text)
          .toString('latin1')
          .replace(/^\{/gm, '{"odd":["\\ud800","\xff\xc3",18446744073709551615],'),
        'latin1',
      ),
  };
  const output = textLines('output', 300);
  const SESSIONS = {
    Codex: (home) =>
      new Rollout(path.join(home, '.codex')).turn('A café.', [], { output }).withRepeats(PICTURES),
    'Claude Code': (home) =>
      new ClaudeTranscript(home)
        .turn('A café.', { picture: PICTURES[0], output, file: output })
        .delegate([output, { picture: PICTURES[1] }, `${output}.`]),
    'Gemini CLI': (home) =>
      new GeminiJournal(home)
        .turn('A café.', { picture: PICTURES[0] })
        .turn('More.', { picture: PICTURES[1], output })
        .resume(true)
        .resume(),
  };

  async function findings(write, spell) {
    const home = tempFolder();
    const { file } = write(home);
    fs.writeFileSync(file, spell(fs.readFileSync(file, 'utf8')));
    age(home, 1);
    const figures = async () => {
      const {
        mediaBytes,
        mediaCount,
        uniqueMediaCount,
        duplicateMediaBytes,
        compactions,
        damagedLines,
        references,
      } = await analysisOf(home, file);
      return {
        mediaBytes,
        mediaCount,
        uniqueMediaCount,
        duplicateMediaBytes,
        compactions,
        damagedLines,
        references,
      };
    };
    const [{ title, project, origin }] = (await json(home, ['list'])).sessions;
    const [bytes, found] = [
      snapshot(transcriptsIn(home)),
      { title, project, origin, original: await figures() },
    ];
    await change(home, ['optimize', file]);
    found.optimized = await figures();
    await change(home, ['undo', file]);
    assert.deepEqual(snapshot(transcriptsIn(home)), bytes);
    await change(home, ['remove-media', file]);
    return { ...found, withoutMedia: await figures() };
  }

  for (const [agent, write] of Object.entries(SESSIONS)) {
    let clean;
    for (const [name, spell] of Object.entries(SPELLINGS)) {
      it(`gives the findings of a clean one for ${agent} with ${name}, and keeps its bytes`, async () => {
        clean ??= await findings(write, (text) => text);
        assert.ok(
          clean.title === 'A café.' &&
            clean.optimized.references > 0 &&
            clean.withoutMedia.mediaCount === 0,
        );
        assert.deepEqual(await findings(write, spell), clean);
      });
    }
  }
});

describe('The analysis cache', () => {
  function largeSession() {
    const { home, rollout } = codex();
    rollout.withRepeats([base64('large', 2_000_000)]);
    const fresh = async () => {
      const other = tempFolder();
      fs.cpSync(path.join(home, '.codex'), path.join(other, '.codex'), { recursive: true });
      return {
        ...(await analysisOf(other, rollout.id)),
        path: rollout.file,
        bytes: fs.statSync(rollout.file).blocks * 512,
      };
    };
    return { home, rollout, fresh };
  }

  it('reads only what a file gained, torn line and all', async () => {
    const { home, rollout, fresh } = largeSession();
    await analysisOf(home, rollout.id);
    rollout.turn('More.', PICTURES).compact();
    const whole = fs.readFileSync(rollout.file);
    fs.truncateSync(rollout.file, whole.length - 5000);
    assert.deepEqual(await analysisOf(home, rollout.id), await fresh());
    fs.appendFileSync(rollout.file, whole.subarray(-5000));
    const expected = await fresh();
    // A pass that read the middle again would find this.
    const descriptor = fs.openSync(rollout.file, 'r+');
    fs.writeSync(descriptor, '\0', 5_000_000);
    fs.closeSync(descriptor);
    assert.deepEqual(await analysisOf(home, rollout.id), expected);
  });

  it('is private, and harmless when damaged or when a file is replaced under the same size and time', async () => {
    const { home, rollout, fresh } = largeSession();
    age(rollout.file, 1);
    const first = await analysisOf(home, rollout.id);
    const cached = Object.keys(snapshot(home)).filter((file) => file.endsWith('.bin'));
    assert.ok(
      cached.length > 0 &&
        (process.platform === 'win32' ||
          cached.every((file) => (fs.statSync(file).mode & 0o077) === 0)),
    );
    for (const file of cached) fs.writeFileSync(file, fs.readFileSync(file).fill(7, 40, 44));
    assert.deepEqual(await analysisOf(home, rollout.id), first);
    const { mtime } = fs.statSync(rollout.file);
    fs.writeFileSync(rollout.file, fs.readFileSync(rollout.file).fill('A', 5_000_000, 5_000_100));
    fs.utimesSync(rollout.file, mtime, mtime);
    assert.deepEqual(await analysisOf(home, rollout.id), await fresh());
  });
});
