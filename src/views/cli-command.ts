import type * as vscode from 'vscode';

export interface CliCommand {
  command: string;
  args: string[];
  env: Record<string, string>;
}

/** Runs the CLI that ships in the extension, with the editor's own program as Node, so that nothing has to be installed. */
export function cliCommand(context: vscode.ExtensionContext, ...args: string[]): CliCommand {
  const home = process.env.AGENT_STORAGE_HOME;
  return {
    // What an AppImage unpacks is gone once the editor has quit.
    command: process.env.APPIMAGE ?? process.execPath,
    args: [context.asAbsolutePath('dist/cli.cjs'), ...(home ? ['--home', home] : []), ...args],
    env: { ELECTRON_RUN_AS_NODE: '1' },
  };
}

/** For PowerShell on Windows, and a POSIX shell elsewhere. */
export function shellLine({ command, args }: CliCommand): string {
  const words = [command, ...args];
  if (process.platform !== 'win32') {
    return `ELECTRON_RUN_AS_NODE=1 ${words.map((word) => `'${word.replaceAll("'", String.raw`'\''`)}'`).join(' ')}`;
  }
  return `$env:ELECTRON_RUN_AS_NODE=1; & ${words.map((word) => `'${word.replace(/['‘-‛]/g, '$&$&')}'`).join(' ')} | Out-Host`;
}
