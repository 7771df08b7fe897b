import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import {
  CallToolRequestSchema,
  type CallToolResult,
  ListToolsRequestSchema,
  type Tool,
} from '@modelcontextprotocol/sdk/types.js';
import { toJsonSchema } from '@valibot/to-json-schema';
import * as v from 'valibot';
import { version } from '../../package.json';
import { reasonOf } from '../model/errors.ts';
import type { Settings } from '../model/settings.ts';
import { Days, proposeRetention, readSettings } from '../settings/settings-file.ts';
import { describeIssue } from '../system/edited-json.ts';
import type { Host } from '../system/host.ts';

const KEY = 'codexDataRetentionDays';
const MEANING = 'how many days Codex data in generated homes is kept, from 0 (forever) to 3650';

const Key = v.pipe(v.picklist([KEY]), v.description('The one setting that is served.'));
const Scope = v.optional(
  v.pipe(v.picklist(['global']), v.description('The setting holds for the whole machine.')),
  'global',
);
const GetInput = v.object({ key: v.optional(Key, KEY), scope: Scope });
const SetInput = v.object({ key: Key, value: Days, scope: Scope });

const TOOLS: (Tool & { call(host: Host, input: unknown): Settings })[] = [
  {
    name: 'settings_get',
    description: `Reads ${KEY}: ${MEANING}.`,
    inputSchema: toJsonSchema(GetInput) as Tool['inputSchema'],
    annotations: { readOnlyHint: true, openWorldHint: false },
    call(host, input) {
      v.parse(GetInput, input);
      return readSettings(host);
    },
  },
  {
    name: 'settings_set',
    description: `Changes ${KEY}: ${MEANING}. It removes nothing, and a shorter retention waits until a person confirms it in Agent Storage.`,
    inputSchema: toJsonSchema(SetInput) as Tool['inputSchema'],
    annotations: { destructiveHint: false, idempotentHint: true, openWorldHint: false },
    call: (host, input) => proposeRetention(host, v.parse(SetInput, input).value),
  },
];

function callTool(host: Host, name: string, input: unknown): CallToolResult {
  try {
    const tool = TOOLS.find((candidate) => candidate.name === name);
    if (!tool) throw new Error(`There is no tool ${name}.`);
    const settings = tool.call(host, input);
    const result = {
      key: KEY,
      scope: 'global',
      value: settings[KEY],
      awaitingConfirmation: settings.confirmedRetentionDays !== undefined,
    };
    return { content: [{ type: 'text', text: JSON.stringify(result) }], structuredContent: result };
  } catch (error) {
    return {
      isError: true,
      content: [
        {
          type: 'text',
          text: v.isValiError(error) ? describeIssue(error.issues[0]) : reasonOf(error),
        },
      ],
    };
  }
}

/** Serves the retention and nothing else: sweeping is a user's gesture. */
export async function serveMcp(host: Host): Promise<void> {
  const { server } = new McpServer(
    { name: 'agent-storage', version },
    { capabilities: { tools: {} } },
  );
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: TOOLS.map(({ call: _call, ...tool }) => tool),
  }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }) =>
    callTool(host, params.name, params.arguments ?? {}),
  );
  await server.connect(new StdioServerTransport());
}
