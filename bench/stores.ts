import fs from 'node:fs';
import path from 'node:path';
import { base64, noise, textLines, uuid } from '../test/support/content.ts';
import { codexIndex, cursorDatabase } from '../test/support/databases.ts';
import { age, put, sizeOf } from '../test/support/home.ts';
import { rootOf } from '../test/support/stores.ts';
import {
  ClaudeTranscript,
  GeminiJournal,
  imagePart,
  Rollout,
} from '../test/support/transcripts.ts';

export const SEED = process.env.BENCH_SEED ?? '1';

const WORDS =
  'the a to of in for with test build error file function value return import const line check update module config request should expected'.split(
    ' ',
  );

function prose(seed, length) {
  const dice = noise(`${SEED} ${seed}`, Math.ceil(length / 5));
  return Array.from(
    dice,
    (value, i) => WORDS[value % WORDS.length] + (i % 14 === 13 ? '.\n' : ' '),
  ).join('');
}

const pictures = (name, count, characters) =>
  Array.from({ length: count }, (_, i) => base64(`${SEED} ${name} ${i}`, characters));

/** Pictures that come once, and again in each compaction, as in the largest real sessions. */
function repeating(rollout, bytes, count) {
  const distinct = pictures(rollout.id, count, Math.floor(bytes / 25 / count / 4) * 4);
  for (let i = 0; i < count; i += count / 20)
    rollout.turn(prose(i, 300), distinct.slice(i, i + count / 20));
  while (rollout.written < bytes * 0.99)
    rollout.compact().turn(prose(rollout.written, 300)).turn('Go on.');
  return rollout;
}

/** The small records that every real turn has around its text. */
function bookkeeping(i) {
  const usage = {
    input_tokens: 1000 + i,
    cached_input_tokens: i,
    output_tokens: 120,
    reasoning_output_tokens: 40,
    total_tokens: 1160 + i,
  };
  return [
    [
      'turn_context',
      {
        turn_id: uuid(i),
        cwd: '/projects/app',
        approval_policy: 'never',
        model: 'gpt-5.5',
        summary: 'none',
        sandbox_policy: { type: 'workspace-write' },
      },
    ],
    [
      'response_item',
      {
        type: 'reasoning',
        id: `rs_${i}`,
        summary: [],
        encrypted_content: base64(`${SEED} ${i}`, 1500),
      },
    ],
    [
      'event_msg',
      {
        type: 'token_count',
        info: { total_token_usage: usage, last_token_usage: usage, model_context_window: 258_400 },
        rate_limits: { primary: null, secondary: null },
      },
    ],
  ];
}

function turnsUntil(rollout, bytes, turn) {
  for (let i = 0; rollout.written < bytes; i++, rollout.retained = []) turn(rollout, i);
  return rollout;
}

/** One Codex session of about this many bytes, in each shape. */
export const SHAPES = {
  'few large images': (rollout, bytes) => repeating(rollout, bytes, 20),
  'thousands of small images': (rollout, bytes) =>
    repeating(rollout, bytes, 20 * Math.ceil(bytes / 25 / 64_000 / 20)),
  'all unique': (rollout, bytes) =>
    turnsUntil(rollout, bytes, (_, i) =>
      rollout.turn('Look.', pictures(i, 1, 1_000_000), { attached: true }),
    ),
  'text only': (rollout, bytes) =>
    turnsUntil(rollout, bytes, (_, i) =>
      rollout
        .turn(prose(i, 400), [], { output: prose(`out ${i}`, 500 + ((i * 7919) % 9000)) })
        .add(...bookkeeping(i)),
    ),
  'escape-heavy tool output': (rollout, bytes) =>
    turnsUntil(rollout, bytes, (_, i) =>
      rollout.turn('Run it.', [], {
        output: JSON.stringify({ log: prose(i, 20_000).split(' ') }, null, '\t').replaceAll(
          'error',
          '\u001b[31merror\u001b[0m',
        ),
      }),
    ),
  'one giant line'(rollout, bytes) {
    const parts = pictures('giant', 3, Math.min(3e6, bytes / 40))
      .map((data) => JSON.stringify(imagePart(data)))
      .join();
    fs.appendFileSync(
      rollout.file,
      `{"timestamp":"t","ordinal":${rollout.ordinal++},"type":"compacted","payload":{"replacement_history":[{"type":"message","role":"user","content":[${parts}`,
    );
    for (let size = 2 * parts.length; size < bytes; size += parts.length)
      fs.appendFileSync(rollout.file, `,${parts}`);
    fs.appendFileSync(rollout.file, ']}]}}\n');
    return rollout.compact().turn('One.').turn('Two.');
  },
};

export const writeShape = (home, shape, bytes, number = 1) =>
  SHAPES[shape](new Rollout(rootOf(home), { number }), bytes).file;

/**
 * A Claude Code 2.1.12 session, nearly all of which is its subagents' history, repeated.
 * With `ownFiles` each also has its transcript, as in a real one. With `atOnce` they take turns.
 */
export function writeDelegating(
  home,
  bytes,
  { subagents = 3, linesRead = 115, ownFiles = false, atOnce = false } = {},
) {
  const transcript = new ClaudeTranscript(home, { version: '2.1.12' }).turn('Read it all.');
  const bytesPerCall = 900 + 122 * linesRead;
  const calls = Math.round(Math.sqrt(bytes / subagents / bytesPerCall));
  const runs = Array.from({ length: subagents }, (_, run) =>
    Array.from({ length: calls }, (_, i) => textLines(`${SEED} ${run} ${i}`, linesRead)),
  );
  if (atOnce) {
    const working = runs.map(() => transcript.subagent());
    for (let i = 0; i < calls; i++) working.forEach(({ call }, run) => call(runs[run][i]));
  } else for (const results of runs) transcript.delegate(results);
  if (ownFiles)
    runs.forEach((results, number) =>
      age(
        new ClaudeTranscript(home, { version: '2.1.12', number, parent: transcript.id }).reads(
          results,
        ).file,
        1,
      ),
    );
  return age(transcript.file, 1);
}

/** A Gemini CLI journal that is resumed after every ten turns, and each time repeats its tool results or, with `whole`, all its messages. */
export function writeResumed(home, bytes, whole = false) {
  const journal = new GeminiJournal(home);
  for (let i = 0; sizeOf(journal.file) < bytes; i++) {
    journal.turn(prose(i, 300), {
      output: prose(`out ${i}`, 4000),
      picture: i % 10 === 0 ? pictures(i, 1, 400_000)[0] : undefined,
    });
    if (i % 10 === 9) journal.resume(whole);
  }
  return age(journal.file, 1);
}

/** For each removal, what it takes: 10,000 old files. */
export const CLUTTER = {
  clean: (home) => writeClutter(path.join(home, '.claude/cache')),
  delete(home) {
    const { id, file } = new ClaudeTranscript(home).turn('Hello.');
    age(file, 400);
    writeClutter(path.join(home, '.claude/file-history', id));
  },
  reclaim: (home) => writeClutter(path.join(home, '.agentsroom/codex/a/shell_snapshots')),
};

export function writeClutter(folder) {
  for (let i = 0; i < 10_000; i++) put(folder, `${i % 100}/${i}`, 'x'.repeat(5000));
  age(folder, 400);
}

/** The arguments that choose it. */
export const REMOVAL_ARGS = { clean: ['caches'], delete: ['--all'], reclaim: [] };

/** Small Codex sessions in a folder for each day, a third of them subagents, with Codex's index. */
export function writeManySessions(home, count) {
  const instructions = prose('instructions', 21_000);
  const rows = [];
  for (let number = 0; number < count; number++) {
    const [title, cwd, parent] = [
      prose(number, 60),
      `/projects/app-${number % 40}`,
      number % 3 === 2 ? rows[number - 2].id : undefined,
    ];
    const day = new Date(Date.UTC(2026, 0, 1 + Math.floor((360 * number) / count)));
    const rollout = new Rollout(rootOf(home), { number, cwd, parent, instructions }).turn(
      title,
      number % 50 === 0 ? pictures(number, 1, 60_000) : [],
    );
    const file = path.join(
      rootOf(home),
      'sessions',
      day.toISOString().slice(0, 10).replaceAll('-', '/'),
      path.basename(rollout.file),
    );
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.renameSync(rollout.file, file);
    rows.push({ id: rollout.id, file, title, cwd, parent, updated: day.getTime() });
  }
  codexIndex(rootOf(home), rows);
}

export function writeCursorDatabase(home, bytes, chats) {
  const cursor = cursorDatabase(
    path.join(home, '.config/Cursor/User/globalStorage/state.vscdb'),
    'off',
  );
  const text = prose('bubble', 7500);
  cursor.database.pragma('synchronous = OFF');
  cursor.database.transaction(() => {
    const each = Math.round(bytes / chats / 2 / 8192);
    for (let i = 0; i < chats; i++) {
      cursor.chat(
        uuid(i),
        { name: prose(i, 50), lastUpdatedAt: 1.7e12 + i },
        Array(each).fill({ _v: 3, type: 2, text }),
      );
      for (let blob = 0; blob < each; blob++)
        cursor.row(`agentKv:blob:${uuid(`${i} ${blob}`)}`, text);
    }
  })();
  cursor.database.close();
}
