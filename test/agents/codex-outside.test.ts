import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isAlive } from '../../src/system/processes.ts';
import { Child, minimalEnv } from '../rigs/common.ts';
import { CODEX, codexBinary } from '../rigs/versions.ts';
import { change, refusal, setSetting, startCli } from '../support/cli.ts';
import { age, digest, pathsIn, put, tempFolder } from '../support/home.ts';
import { rootOf } from '../support/stores.ts';
import { Rollout } from '../support/transcripts.ts';

/** A server on loopback that notes every request and answers none. As a proxy, it gets those meant for any other host too. */
async function startTrap() {
  const requests = [];
  const server = http.createServer(
    (request, response) => requests.push(request.url) && response.writeHead(404).end(),
  );
  server.on('connect', (request, socket) => requests.push(request.url) && socket.destroy());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const env = {
    HTTPS_PROXY: url,
    HTTP_PROXY: url,
    NO_PROXY: '127.0.0.1',
    CODEX_REFRESH_TOKEN_URL_OVERRIDE: `${url}/refresh`,
  };
  return { url, env, requests, [Symbol.dispose]: () => server.close().closeAllConnections() };
}

function script(home, name, body) {
  const file = put(home, name, `#!/bin/sh\n${body}\n`);
  fs.chmodSync(file, 0o755);
  return file;
}

function madeUpLogin() {
  const claims = {
    exp: 1,
    email: 'nobody@example.com',
    'https://api.openai.com/auth': {
      chatgpt_plan_type: 'business',
      chatgpt_account_id: 'a',
      chatgpt_user_id: 'u',
    },
  };
  const token = [{ alg: 'none' }, claims, {}]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  return JSON.stringify({
    auth_mode: 'chatgpt',
    tokens: { id_token: token, access_token: token, refresh_token: 'made-up', account_id: 'a' },
    last_refresh: '2020-01-01T00:00:00Z',
  });
}

const CONFIGS = {
  'a login': () => '',
  'a provider with a login of its own': (url) =>
    `model_provider = "own"\n[model_providers.own]\nname = "own"\nbase_url = "${url}/own"\nauth = { command = "/bin/echo", args = ["made-up"] }\n`,
  'telemetry of its own': (url) =>
    `[otel]\n${['exporter', 'trace_exporter', 'metrics_exporter'].map((name) => `${name} = { otlp-http = { endpoint = "${url}/otel", protocol = "json" } }\n`).join('')}`,
};

describe('The Codex that Delete starts', function () {
  before(function () {
    if (process.platform === 'win32') this.skip(); // These rest on shell scripts.
  });

  for (const version of [CODEX.current, CODEX.legacy]) {
    for (const [what, configFor] of Object.entries(CONFIGS)) {
      it(`calls nobody, as version ${version} in a home with ${what}`, async () => {
        using trap = await startTrap();
        const home = tempFolder();
        const { id } = new Rollout(rootOf(home), { legacy: true }).turn('Hello.');
        const login = put(rootOf(home), 'auth.json', madeUpLogin());
        const before = digest(login);
        put(
          rootOf(home),
          'config.toml',
          `chatgpt_base_url = "${trap.url}/backend"\nopenai_base_url = "${trap.url}/v1"\n${configFor(trap.url)}`,
        );
        const variables = Object.entries(trap.env)
          .map((entry) => entry.join('='))
          .join(' ');
        await change(home, ['delete', id], {
          env: {
            CODEX_BIN: script(home, 'codex', `${variables} exec '${codexBinary(version)}' "$@"`),
          },
        });
        assert.deepEqual([trap.requests, digest(login)], [[], before]);
      });
    }
  }

  it('is ended by Cancel when it hangs, with the program that it started', async () => {
    const home = tempFolder();
    const { id, file } = new Rollout(rootOf(home)).turn('Hello.');
    const pidFile = path.join(home, 'pid');
    const hanging = script(
      home,
      'codex',
      `[ "$1" = --version ] && exec echo codex-cli 0.177.4\ntrap '' TERM INT\nsleep 100 &\necho $! > '${pidFile}.new'; mv '${pidFile}.new' '${pidFile}'\nwait`,
    );
    const child = startCli(home, ['delete', id, '--yes'], { env: { CODEX_BIN: hanging } });
    const finished = child.finish();
    while (!fs.existsSync(pidFile)) await sleep(20);
    child.process.kill('SIGINT');
    assert.equal(await Promise.race([finished, sleep(30_000, 'still running', { ref: false })]), 1);
    assert.deepEqual([/Cancelled/.test(child.stdout), fs.existsSync(file)], [true, true]);
    const pid = Number(fs.readFileSync(pidFile, 'utf8'));
    for (let tries = 0; isAlive(pid); tries++)
      await sleep(100).then(() => assert.ok(tries < 100, 'its child is still there'));
  });
});

describe("Codex's daemon", () => {
  it('is named with the command that ends it, and its updater holds back only its own files', async function () {
    if (process.platform !== 'linux') this.skip();
    using trap = await startTrap();
    const home = tempFolder();
    put(
      rootOf(home),
      'config.toml',
      'analytics.enabled = false\nfeatures.plugins = false\nfeatures.apps = false\n',
    );
    // Codex makes its helper links only in a home outside the temp folder.
    const env = { ...minimalEnv(home), ...trap.env, TMPDIR: tempFolder() };
    const daemon = (command) =>
      new Child([codexBinary(CODEX.current), 'app-server', 'daemon', command], {
        cwd: home,
        env,
      }).output();
    await setSetting(home, 'reclaimHomes', ['~/.codex']);
    try {
      await daemon('start');
      for (const args of [['clean', 'logs'], ['reclaim']])
        assert.match(
          await refusal(home, args),
          /Quit Codex and run "codex app-server daemon stop"/,
        );
      await daemon('stop');
      await change(home, ['clean', 'logs']);
      assert.match(
        await refusal(home, ['clean', 'temp']),
        /^End process \d+ to free .* Codex's updater/,
      );
      const { file } = new Rollout(rootOf(home));
      age(rootOf(home), 400);
      await change(home, ['reclaim']);
      assert.deepEqual(
        [
          pathsIn(path.join(rootOf(home), 'tmp')).filter((left) => left.endsWith('.lock')).length,
          fs.existsSync(file),
        ],
        [1, false],
      );
    } finally {
      const folder = path.join(rootOf(home), 'app-server-daemon');
      for (const name of fs.readdirSync(folder).filter((file) => file.endsWith('.pid'))) {
        const { pid } = JSON.parse(fs.readFileSync(path.join(folder, name)));
        if (isAlive(pid)) process.kill(pid, 'SIGKILL');
      }
      fs.rmSync(home, { recursive: true, maxRetries: 5 });
    }
  });
});
