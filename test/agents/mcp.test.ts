import assert from 'node:assert/strict';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { talk } from '../rigs/claude.ts';
import { callTool, Codex } from '../rigs/codex.ts';
import { minimalEnv } from '../rigs/common.ts';
import { CLAUDE, CODEX } from '../rigs/versions.ts';
import { CLI, json } from '../support/cli.ts';
import { tempFolder } from '../support/home.ts';

const KEY = 'codexDataRetentionDays';
const server = (home) => ({ command: process.execPath, args: [CLI, '--home', home, 'mcp'] });

describe('MCP', () => {
  it("serves the retention, and nothing else, to the SDK's client", async () => {
    const home = tempFolder();
    const client = new Client({ name: 'test', version: '1' });
    await client.connect(new StdioClientTransport({ ...server(home), env: minimalEnv(home) }));
    try {
      const call = (name, args) => client.callTool({ name, arguments: args });
      const set = async (value) =>
        (await call('settings_set', { key: KEY, value, scope: 'global' })).structuredContent;
      assert.deepEqual(
        (await client.listTools()).tools.map((tool) => tool.name),
        ['settings_get', 'settings_set'],
      );
      assert.deepEqual(
        (await call('settings_get', { key: KEY, scope: 'global' })).structuredContent,
        { key: KEY, scope: 'global', value: 90, awaitingConfirmation: false },
      );
      const awaiting = [];
      for (const days of [120, 7, 30, 120, 0, 3650])
        awaiting.push((await set(days)).awaitingConfirmation);
      assert.deepEqual(awaiting, [false, true, true, false, false, true]);
      for (const bad of [
        { value: -1 },
        { value: 3651 },
        { value: 1.5 },
        { value: '7' },
        { key: 'reclaimHomes', value: 7 },
        { value: 7, scope: 'project' },
      ]) {
        assert.equal(
          (await call('settings_set', { key: KEY, ...bad })).isError,
          true,
          JSON.stringify(bad),
        );
      }
      assert.equal(await json(home, ['settings', 'get', KEY]), 3650);
    } finally {
      await client.close();
    }
  });

  it('is called by the real Codex', async () => {
    const home = tempFolder();
    const { command, args } = server(home);
    await using codex = await Codex.start(
      CODEX.current,
      home,
      `[mcp_servers.storage]\nrequired = true\ncommand = ${JSON.stringify(command)}\nargs = ${JSON.stringify(args)}\n`,
    );
    const id = await codex.newThread();
    await codex.turn(
      id,
      callTool('settings_set', { key: KEY, value: 14, scope: 'global' }, 'mcp__storage'),
    );
    await codex.turn(id, callTool('settings_get', {}, 'mcp__storage'));
    assert.match(
      JSON.stringify(codex.requests.at(-1).at(-1)),
      /value\\":14,\\"awaitingConfirmation\\":true/,
    );
  });

  it('is called by the real Claude Code', async () => {
    const home = tempFolder();
    await talk(
      CLAUDE.current,
      home,
      ['RIG:reply Hello.', 'RIG:mcp Keep data for a month.'],
      ['--mcp-config', JSON.stringify({ mcpServers: { storage: server(home) } })],
    );
    assert.equal(await json(home, ['settings', 'get', KEY]), 30);
  });
});
