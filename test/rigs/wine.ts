import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CLI } from '../support/cli.ts';
import { put, tempFolder } from '../support/home.ts';
import { inTime, minimalEnv } from './common.ts';
import { windowsNode } from './versions.ts';

export const onDriveZ = (file) => `Z:${file.replaceAll('/', '\\')}`;

/** Node's build for Windows, under a Wine of its own. */
export class Wine {
  folder = tempFolder();
  // The overrides keep it from offering to download .NET and a browser.
  env = {
    ...minimalEnv(this.folder),
    WINEPREFIX: path.join(this.folder, 'prefix'),
    WINEDEBUG: '-all',
    WINEDLLOVERRIDES: 'mscoree=;mshtml=',
  };

  constructor() {
    execFileSync('wine', ['winecfg', '-v', 'win10'], { env: this.env, stdio: 'ignore' });
  }

  /** Its output goes to a file, since Node cannot open a Unix pipe. */
  async node(...args) {
    const output = put(tempFolder(), 'output', '');
    const descriptor = fs.openSync(output, 'w');
    const child = spawn('wine', [windowsNode(), ...args], {
      env: this.env,
      stdio: ['ignore', descriptor, 'ignore'],
    });
    fs.closeSync(descriptor);
    const [code] = await inTime(once(child, 'exit'), args.join(' '));
    return { code, stdout: fs.readFileSync(output, 'utf8') };
  }

  async json(home, ...args) {
    const { code, stdout } = await this.node(
      onDriveZ(CLI),
      '--home',
      onDriveZ(home),
      ...args,
      '--json',
    );
    assert.equal(code, 0, stdout);
    return JSON.parse(stdout);
  }

  /** A process that has run this script, and stays until it is disposed of. */
  async holding(script) {
    const ready = path.join(tempFolder(), 'ready');
    const name = JSON.stringify(onDriveZ(ready));
    const ended = this.node(
      '-e',
      `${script}; fs.writeFileSync(${name}, ''); setInterval(() => fs.existsSync(${name}) || process.exit(), 50);`,
    );
    await Promise.race([
      ended.then(() => assert.fail(script)),
      (async () => {
        while (!fs.existsSync(ready)) await sleep(50);
      })(),
    ]);
    return { [Symbol.asyncDispose]: () => (fs.rmSync(ready), ended) };
  }

  stop() {
    execFileSync('wineserver', ['--wait'], { env: this.env, stdio: 'ignore' });
  }
}
