import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { spawnSync } from 'cross-spawn';
import which from 'which';
import { attempt, entriesOf, resolvedPath } from '../../system/files.ts';
import { cacheFolders, type Host } from '../../system/host.ts';
import { expandHome, type Settings } from '../../system/settings.ts';
import { byVersion, versionIn } from '../../system/versions.ts';

export interface CodexBinary {
  path: string;
  /** Undefined if it would not say. */
  version: string | undefined;
}

const EXTENSION_HOSTS = ['.vscode', '.vscode-insiders', '.vscode-server', '.cursor', '.cursor-server', '.windsurf'];
const SYSTEM_FOLDER: Partial<Record<NodeJS.Platform, string>> = { darwin: 'macos', win32: 'windows' };

function inExtensions({ home, platform }: Host, program: string): string[] {
  return EXTENSION_HOSTS.flatMap((editor) => {
    // An editor leaves the folders of older versions behind for a while.
    const newest = entriesOf(path.join(home, editor, 'extensions')).filter((folder) => path.basename(folder).startsWith('openai.chatgpt-')).sort(byVersion).at(-1);
    const systems = newest ? entriesOf(path.join(newest, 'bin')) : [];
    return systems.filter((folder) => path.basename(folder).startsWith(SYSTEM_FOLDER[platform] ?? platform)).map((folder) => path.join(folder, program));
  });
}

function inDesktopApps(host: Host, program: string): string[] {
  const windows = path.join(cacheFolders(host).win32, 'OpenAI', 'Codex', 'bin');
  // The system's own folder belongs to another home only when none was named.
  const applications = [path.join(host.home, 'Applications'), ...(host.temp ? ['/Applications'] : [])];
  const resources = applications.flatMap((folder) => ['Codex.app', 'ChatGPT.app'].map((app) => path.join(folder, app, 'Contents', 'Resources')));
  return [...resources.flatMap((folder) => [folder, path.join(folder, 'codex-cli', 'bin')]), windows, ...entriesOf(windows)].map((folder) => path.join(folder, program));
}

/** Enough to run Codex on one home, and none of the caller's keys. */
export const codexEnvironment = (host: Host, codexHome: string): NodeJS.ProcessEnv => ({
  PATH: host.env.PATH ?? host.env.Path,
  SystemRoot: process.env.SystemRoot,
  HOME: host.home,
  USERPROFILE: host.home,
  CODEX_HOME: codexHome,
});

function versionOf(host: Host, binary: string): string | undefined {
  // Even this writes helper links into the home, so it gets one of its own.
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'agent-storage-'));
  try {
    const { stdout, status } = spawnSync(binary, ['--version'], { env: codexEnvironment(host, scratch), encoding: 'utf8', timeout: 20_000, windowsHide: true });
    return status === 0 ? versionIn(stdout) : undefined;
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}

/** Every Codex on this machine that we can find, the one that the user named first. */
export function findCodexBinaries(host: Host, settings: Settings): CodexBinary[] {
  const program = host.platform === 'win32' ? 'codex.exe' : 'codex';
  const named = [host.env.CODEX_BIN, settings.codexBinary && expandHome(host, settings.codexBinary)].filter((file) => !!file) as string[];
  const searchPath = host.env.PATH ?? host.env.Path;
  const onPath = searchPath ? (which.sync('codex', { all: true, nothrow: true, path: searchPath }) ?? []) : [];
  const bundled = [...inExtensions(host, program), ...inDesktopApps(host, program)].filter((file) => attempt(() => fs.statSync(file).isFile()));
  const distinct = Map.groupBy([...named, ...onPath, ...bundled], resolvedPath);
  return [...distinct.values()].map(([file]) => ({ path: file, version: versionOf(host, file) }));
}
