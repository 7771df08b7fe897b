// Every action on many small sessions, and on ten times as many.
import fs from 'node:fs';
import path from 'node:path';
import { codexBinary, CODEX } from '../test/rigs/versions.ts';
import { setSetting } from '../test/support/cli.ts';
import { base64, textLines } from '../test/support/content.ts';
import { codexIndex } from '../test/support/databases.ts';
import { age, put, tempFolder } from '../test/support/home.ts';
import { rootOf } from '../test/support/stores.ts';
import { ClaudeTranscript, GeminiJournal, Rollout } from '../test/support/transcripts.ts';
import { atMost, report, seconds, timeCli } from './measure.ts';

const [PICTURE, OUTPUT] = [base64('bulk', 12_000), textLines('bulk', 220)];

/** One session in ten is a fork, and one a subagent. */
const WRITERS = {
  codex(home, count, isSmall) {
    const rollouts = [];
    for (let number = 0; number < count; number++) {
      const kin = [{ base: rollouts.at(-1) }, { parent: rollouts.at(-1)?.id }][(number + 5) % 10];
      const rollout = new Rollout(rootOf(home), { number, ...kin }).turn(
        'Build.',
        [],
        isSmall ? {} : { output: OUTPUT },
      );
      rollouts.push(isSmall ? rollout : rollout.withRepeats([PICTURE]));
    }
    // The real Codex, which deletes the small ones, builds an index of its own.
    if (!isSmall) codexIndex(rootOf(home), rollouts);
  },
  'claude-code'(home, count, isSmall) {
    for (let number = 0, last; number < count; number++) {
      last = new ClaudeTranscript(home, {
        number,
        parent: number % 10 === 5 ? last.id : undefined,
      }).turn('Look.', isSmall ? {} : { picture: PICTURE, output: OUTPUT });
      if (number % 10 === 0) put(path.dirname(last.file), `${last.id}/tool-results/a.txt`);
    }
  },
  gemini(home, count, isSmall) {
    for (let number = 0; number < count; number++)
      new GeminiJournal(home, { number })
        .turn('One.')
        .turn('Look.', isSmall ? {} : { picture: PICTURE })
        .resume();
  },
};

/** Each runs on what the one before has left. */
const ACTIONS = {
  codex: ['optimize', 'compress', 'undo', 'trim', 'remove-media', 'reclaim'],
  'claude-code': ['optimize', 'undo', 'trim', 'remove-media', 'delete'],
  gemini: ['optimize', 'undo', 'remove-media', 'delete'],
};

async function timeActions(agent, count, commands, isSmall) {
  const home = tempFolder();
  WRITERS[agent](home, count, isSmall);
  age(home, 400);
  await setSetting(home, 'codexBinary', codexBinary(CODEX.current));
  await setSetting(home, 'reclaimHomes', ['~/.codex']);
  const times = commands.map((command) =>
    timeCli(home, [...command.split(' '), ...(command === 'reclaim' ? [] : ['--all']), '--yes'], {
      repeats: 1,
    }),
  );
  fs.rmSync(home, { recursive: true });
  return times;
}

async function compare(agent, count, commands, isSmall = false) {
  const [usual, tenfold] = [
    await timeActions(agent, count, commands, isSmall),
    await timeActions(agent, 10 * count, commands, isSmall),
  ];
  commands.forEach((command, i) =>
    report(`${agent}: ${command}, ${10 * count} sessions`, {
      time: seconds(tenfold[i]),
      'time for ten times the sessions': atMost(tenfold[i].seconds / usual[i].seconds, 11),
    }),
  );
}

export const BULK_JOBS = {
  'bulk planning': async () => {
    for (const agent of Object.keys(WRITERS))
      await compare(agent, 3000, ['delete --dry-run', 'optimize --dry-run'], true);
  },
  'bulk actions': async () => {
    for (const [agent, actions] of Object.entries(ACTIONS)) await compare(agent, 200, actions);
  },
  'bulk delete through Codex': () => compare('codex', 30, ['delete'], true),
};
