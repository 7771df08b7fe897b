import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Child, minimalEnv } from '../rigs/common.ts';
import { onTerminal, setSetting } from '../support/cli.ts';
import { age, leftovers, put, snapshot, tempFolder } from '../support/home.ts';
import { ClaudeTranscript, GeminiJournal, Rollout } from '../support/transcripts.ts';

/** Confirms a removal after something has happened, and resolves to what was shown. The files of `meanwhile` must stay as it left them. */
async function confirmAfter(home, args, meanwhile) {
  let staying;
  const shown = await onTerminal(home, args, async () => {
    staying = snapshot(await meanwhile());
    return 'y';
  });
  assert.ok(!Object.values(staying).includes('gone'));
  assert.deepEqual([snapshot(Object.keys(staying)), leftovers(home)], [staying, []], shown);
  return shown;
}

/** A generated home with an old base, an old session of its own and an old picture of the base. */
async function generatedHome(home, listed = { used: {} }) {
  const root = path.join(home, '.agentsroom/codex/used');
  const [base, other] = [1, 2].map((number) => new Rollout(root, { number }).turn('Hello.'));
  const picture = put(root, `generated_images/${base.id}/a.png`);
  age(home, 400);
  const projectList = put(home, 'projects.json', JSON.stringify({ homes: listed }));
  await setSetting(home, 'generatedHomes', [{ folder: path.dirname(root), projectList }]);
  return { root, base, other, picture, projectList };
}

describe('While the user reads the confirmation', function () {
  before(function () {
    if (process.platform !== 'linux') this.skip();
  });

  for (const Transcript of [ClaudeTranscript, GeminiJournal]) {
    it(`a ${Transcript.name} is continued, and Delete takes only the other one`, async () => {
      const home = tempFolder();
      const [continued, other] = [1, 2].map((number) =>
        new Transcript(home, { number }).turn('Hello.'),
      );
      age(home, 400);
      assert.match(
        await confirmAfter(home, ['delete', '--all'], () => [
          age(continued.turn('One more.').file, 400),
        ]),
        /changed while/,
      );
      assert.equal(fs.existsSync(other.file), false);
    });
  }

  it('a session gains a subagent that Delete did not list, and both stay', async () => {
    const home = tempFolder();
    const { id, file } = new ClaudeTranscript(home).turn('Hello.');
    age(home, 400);
    assert.match(
      await confirmAfter(home, ['delete', id], () => [
        file,
        age(new ClaudeTranscript(home, { number: 2, parent: id }).turn('A task.').file, 400),
      ]),
      /changed while/,
    );
  });

  it('a session is marked Keep, and Delete leaves it', async () => {
    const home = tempFolder();
    const { id, file } = new ClaudeTranscript(home).turn('Hello.');
    age(home, 400);
    assert.match(
      await confirmAfter(home, ['delete', id], () =>
        setSetting(home, 'keptSessions', [id]).then(() => [file]),
      ),
      /marked Keep/,
    );
  });

  it('a log is opened, and Clean leaves it', async () => {
    const home = tempFolder();
    const log = put(home, '.codex/logs_2.sqlite');
    age(home, 400);
    await using holder = new Child(
      [
        process.execPath,
        '-e',
        "process.stdin.on('data', () => (fs.openSync(process.argv[1], 'a'), console.log('{}')))",
        log,
      ],
      { env: minimalEnv(home) },
    );
    const open = async () => {
      holder.send({});
      await holder.next('opening the log', () => true);
      return [log];
    };
    assert.match(await confirmAfter(home, ['clean', 'logs'], open), /Quit Codex/);
  });

  it('an old session is continued, and Reclaim takes only the other one', async () => {
    const home = tempFolder();
    const { base, other, picture } = await generatedHome(home);
    await confirmAfter(home, ['reclaim'], () => [base.turn('One more.').file, picture]);
    assert.equal(fs.existsSync(other.file), false);
  });

  it('an old session is forked, and Reclaim leaves the base', async () => {
    const home = tempFolder();
    const { root, base, other, picture } = await generatedHome(home);
    await confirmAfter(home, ['reclaim'], () => [
      new Rollout(root, { number: 3, base }).turn('In the fork.').file,
      base.file,
      picture,
    ]);
    assert.equal(fs.existsSync(other.file), false);
  });

  for (const [what, meanwhile] of Object.entries({
    'is used': ({ base }) => base.turn('One more.'),
    'is listed again': ({ projectList }) =>
      fs.writeFileSync(projectList, JSON.stringify({ homes: { used: {} } })),
  })) {
    it(`an orphaned home ${what}, and Reclaim leaves it`, async () => {
      const home = tempFolder();
      put(home, '.agentsroom/codex/another/config.toml');
      const made = await generatedHome(home, { another: {} });
      const shown = await confirmAfter(
        home,
        ['reclaim'],
        () => (meanwhile(made), [made.base.file, made.other.file, made.picture]),
      );
      assert.match(shown, /orphaned home[^]*changed while/);
    });
  }
});
