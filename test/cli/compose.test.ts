import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import zlib from 'node:zlib';
import * as fc from 'fast-check';
import { act } from '../support/cli.ts';
import { base64, textLines } from '../support/content.ts';
import { age, leftovers, tempFolder } from '../support/home.ts';
import { ClaudeTranscript, GeminiJournal, Rollout } from '../support/transcripts.ts';

const RUNS = {
  seed: Number(process.env.FUZZ_SEED ?? 1),
  numRuns: Number(process.env.FUZZ_RUNS ?? 12),
};

const picture = (n) => base64(n % 3, 20_000);
const output = (n) => textLines(`output é ${n % 3}`, 250);

const contentOf = ({ file }) =>
  fs.existsSync(file)
    ? fs.readFileSync(file)
    : zlib.zstdDecompressSync(fs.readFileSync(`${file}.zst`));
const recordsIn = (bytes) =>
  bytes
    .toString()
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

/** Codex expands a rollout before it appends or forks. */
function expanded(writer) {
  fs.writeFileSync(writer.file, contentOf(writer));
  fs.rmSync(`${writer.file}.zst`, { force: true });
  return writer;
}

/** Each agent's sessions, how they grow, and what the agent reads of them, modelled apart from the product. */
const AGENTS = {
  Codex: {
    actions: ['optimize', 'optimize', 'undo', 'compress', 'trim', 'remove-media'],
    start: (home) => [
      new Rollout(path.join(home, '.codex')).withRepeats([picture(0), picture(1)], 3),
    ],
    grow(files, n, home) {
      const rollout = expanded(files[n % files.length]);
      if (n % 5 === 0)
        files.push(
          new Rollout(path.join(home, '.codex'), { number: files.length + 1, base: rollout }),
        );
      else if (n % 5 === 1) rollout.withRepeats([], 2);
      else rollout.turn(`Turn ${n}.`, n % 2 ? [picture(n)] : [], { output: output(n) });
    },
    read(writer, files) {
      const history = (rollout, end) => {
        const records = recordsIn(contentOf(rollout).subarray(0, end));
        const base = records[0].payload.history_base;
        const inherited = base
          ? history(
              files.find(({ id }) => id === base.thread_id),
              base.end_byte_offset,
            )
          : [];
        if (base) assert.equal(inherited.at(-1).ordinal + 1, base.end_ordinal_exclusive);
        return [...inherited, ...records];
      };
      const records = history(writer);
      const sent = records
        .slice(
          Math.max(
            0,
            records.findLastIndex(({ type }) => type === 'compacted'),
          ),
        )
        .filter(({ type }) => type === 'compacted' || type === 'response_item');
      const shown = records.flatMap(({ payload: { item } }) =>
        item ? [item.content ?? item.aggregated_output] : [],
      );
      return [sent, shown];
    },
  },
  'Claude Code': {
    actions: ['optimize', 'optimize', 'undo', 'trim', 'remove-media'],
    start: (home) => [
      new ClaudeTranscript(home).turn('Hello.', { picture: picture(0), file: output(0) }),
    ],
    grow([transcript], n) {
      if (n % 4 === 0) transcript.delegate([output(n), { picture: picture(n) }, output(n + 1)]);
      else if (n % 4 === 1) transcript.compact();
      else
        transcript.turn(`Turn ${n}.`, {
          picture: picture(n),
          output: output(n),
          file: output(n + 1),
          thinking: textLines(n, n % 3 ? 500 : 5),
        });
    },
    read: (writer) =>
      recordsIn(contentOf(writer)).map(({ type, uuid, parentUuid, message, toolUseResult }) => [
        type,
        uuid,
        parentUuid,
        uuid && message,
        toolUseResult?.stdout,
      ]),
  },
  'Gemini CLI': {
    actions: ['optimize', 'optimize', 'undo', 'remove-media'],
    start: (home) => [new GeminiJournal(home).turn('Hello.', { picture: picture(0) })],
    grow: ([journal], n) =>
      n % 3 === 0
        ? journal.resume(n % 2 === 0)
        : journal.turn(`Turn ${n}.`, { picture: picture(n), output: output(n) }),
    read(writer) {
      const messages = new Map();
      for (const record of recordsIn(contentOf(writer))) {
        if (record.$set?.messages) messages.clear();
        for (const message of record.$set?.messages ?? (record.id ? [record] : []))
          messages.set(message.id, message.content);
      }
      return [...messages];
    },
  },
};

describe('Any sequence of actions and appends', () => {
  for (const [name, agent] of Object.entries(AGENTS)) {
    it(`leaves ${name} reading what it would without the lossless ones, and undoes to the same bytes`, () =>
      fc.assert(
        fc.asyncProperty(
          fc.array(fc.oneof(fc.nat(59), fc.constantFrom(...agent.actions)), {
            minLength: 8,
            maxLength: 14,
          }),
          async (steps) => {
            // The twin gets the same appends and lossy actions, and no others.
            const [real, twin] = [tempFolder(), tempFolder()].map((home) => ({
              home,
              files: agent.start(home),
            }));
            const perform = async ({ home }, action) => {
              age(home, 1);
              const { leftAlone, notes } = await act(home, [action, '--all']);
              assert.deepEqual(
                [
                  leftAlone.filter(({ code }) => code !== 'nothing'),
                  notes.filter((note) => /references? in/.test(note)),
                ],
                [[], []],
              );
            };
            const isLossy = (step) => step === 'trim' || step === 'remove-media';
            for (const step of [...steps, 'undo']) {
              if (typeof step === 'number')
                for (const { files, home } of [real, twin]) agent.grow(files, step, home);
              else await Promise.all([perform(real, step), isLossy(step) && perform(twin, step)]);
              const [actual, expected] = [real, twin].map(({ files }) =>
                JSON.stringify(files.map((writer) => agent.read(writer, files))),
              );
              assert.ok(
                actual === expected && !actual.includes('[Agent Storage: '),
                `the agent reads something else after ${step}`,
              );
            }
            // A fork's offset may keep spaces where a longer one stood.
            const bytesOf = ({ files }) =>
              files.map((writer) =>
                contentOf(writer)
                  .toString()
                  .replace(/(?<="end_byte_offset":)[\d ]+/, ''),
              );
            if (!steps.some(isLossy))
              assert.ok(
                bytesOf(real).join() === bytesOf(twin).join(),
                'Undo did not restore every byte',
              );
            assert.doesNotMatch(bytesOf(real).join(), /"agentStorage"|\[Agent Storage: /);
            assert.deepEqual(leftovers(real.home), []);
            for (const { home } of [real, twin]) fs.rmSync(home, { recursive: true });
          },
        ),
        RUNS,
      ));
  }
});
