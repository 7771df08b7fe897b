import * as vscode from 'vscode';
import { cliCommand, type CliCommand } from './cli-command.ts';
import { MCP_PROVIDER } from './ids.ts';

/** Cursor has an API of its own for this. */
interface CursorApi {
  mcp?: {
    registerServer(config: { name: string; server: CliCommand }): void;
    unregisterServer(name: string): void;
  };
}

const NAME = 'agent-storage';

export function registerMcpServer(context: vscode.ExtensionContext): vscode.Disposable {
  const server = cliCommand(context, 'mcp');
  const inCursor = (vscode as { cursor?: CursorApi }).cursor?.mcp;
  if (inCursor) {
    inCursor.registerServer({ name: NAME, server });
    return new vscode.Disposable(() => inCursor.unregisterServer(NAME));
  }
  // Some forks leave this part of the API out.
  const register = (vscode.lm as Partial<typeof vscode.lm> | undefined)
    ?.registerMcpServerDefinitionProvider;
  const provideMcpServerDefinitions = (): vscode.McpServerDefinition[] => [
    new vscode.McpStdioServerDefinition('Agent Storage', server.command, server.args, server.env),
  ];
  return register?.(MCP_PROVIDER, { provideMcpServerDefinitions }) ?? vscode.Disposable.from();
}
