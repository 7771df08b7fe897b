import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import { z } from 'zod';
import { version } from '../../package.json';
import type { Host } from '../system/host.ts';
import { proposeRetention, readSettings, type Settings } from '../system/settings.ts';

const KEY = 'codexDataRetentionDays';
const MEANING = 'how many days Codex data in generated homes is kept, from 0 (forever) to 3650';
const key = z.enum([KEY]).describe('The one setting that is served.');
const scope = z.enum(['global']).default('global').describe('The setting holds for the whole machine.');

function answer(settings: Settings): CallToolResult {
  const result = { key: KEY, scope: 'global', value: settings[KEY], awaitingConfirmation: settings.confirmedRetentionDays !== undefined };
  return { content: [{ type: 'text', text: JSON.stringify(result) }], structuredContent: result };
}

/** Serves the retention and nothing else: sweeping is a user's gesture. */
export async function serveMcp(host: Host): Promise<void> {
  const server = new McpServer({ name: 'agent-storage', version });
  server.registerTool(
    'settings_get',
    { description: `Reads ${KEY}: ${MEANING}.`, inputSchema: { key: key.default(KEY), scope }, annotations: { readOnlyHint: true, openWorldHint: false } },
    () => answer(readSettings(host)),
  );
  server.registerTool(
    'settings_set',
    {
      description: `Changes ${KEY}: ${MEANING}. It removes nothing, and a shorter retention waits until a person confirms it in Agent Storage.`,
      inputSchema: { key, value: z.number().int().min(0).max(3650), scope },
      annotations: { destructiveHint: false, idempotentHint: true, openWorldHint: false },
    },
    ({ value }) => answer(proposeRetention(host, value)),
  );
  await server.connect(new StdioServerTransport());
}
