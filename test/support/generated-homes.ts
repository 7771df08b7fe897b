import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { run, setSetting } from './cli.ts';
import { age, put, tempFolder } from './home.ts';
import { Rollout } from './transcripts.ts';

export const exists = (...things) => things.map((thing) => fs.existsSync(thing.file ?? thing));

/** A folder of generated homes. */
export class Homes {
  home = tempFolder();
  folder = path.join(this.home, 'homes');
  listFile = path.join(this.home, 'projects.json');
  count = 0;

  root(name) {
    return path.join(this.folder, name);
  }

  session(name, days, options) {
    const rollout = new Rollout(this.root(name), {
      number: ++this.count,
      cwd: this.home,
      ...options,
    }).turn('Hello.');
    age(rollout.file, days);
    return rollout;
  }

  file(name, file, days, content) {
    return age(put(this.root(name), file, content), days);
  }

  /** A home that nothing has touched for two days. */
  idle(name, options) {
    this.session(name, 2, options);
    return age(this.root(name), 2);
  }

  /** `homes` maps names to saved sessions. Text is written as it is, and `null` names a list that is not there. */
  async use(homes) {
    const list =
      typeof homes === 'string' || !homes
        ? homes
        : JSON.stringify({
            homes: Object.fromEntries(
              Object.entries(homes).map(([name, savedSessions]) => [name, { savedSessions }]),
            ),
          });
    if (typeof list === 'string') fs.writeFileSync(this.listFile, list);
    await setSetting(this.home, 'generatedHomes', [
      { folder: this.folder, projectList: homes === undefined ? undefined : this.listFile },
    ]);
  }

  async reclaim(...args) {
    const { code, stdout, stderr } = await run(this.home, ['reclaim', '--yes', ...args]);
    assert.equal(code, 0, stdout + stderr);
    return stdout;
  }
}
