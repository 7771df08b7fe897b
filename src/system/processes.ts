import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { errorCode } from '../model/errors.ts';
import { attempt, identityOf, ifPresent } from './files.ts';

export interface RunningProcess {
  pid: number;
  command: string;
  /** Known only on Linux. */
  folder?: string;
}

export const otherProcessIds = (): string[] =>
  fs.readdirSync('/proc').filter((name) => /^\d+$/.test(name) && Number(name) !== process.pid);

/** The locale decides how names beyond ASCII are written, and an app or a cron job has none. */
export const outputOf = (program: string, args: string[], locale = 'en_US.UTF-8'): string =>
  execFileSync(program, args, {
    encoding: 'utf8',
    env: { ...process.env, LC_ALL: locale },
    maxBuffer: 256 << 20,
    timeout: 60_000,
    windowsHide: true,
    stdio: ['ignore', 'pipe', 'ignore'],
  });

// A pipe gets the OEM code page by default. An elevated process tells only its name.
// It has no double quotes, so it can be passed as plain text: virus scanners flag an encoded command.
const WINDOWS_LIST = [
  '[Console]::OutputEncoding = [Text.UTF8Encoding]::new()',
  "Get-CimInstance Win32_Process | ForEach-Object { '{0} {1}' -f $_.ProcessId, $(if ($_.CommandLine) { $_.CommandLine } else { $_.Name }) }",
].join('; ');

/** Undefined when the system will not say. */
export const listProcesses = (): RunningProcess[] | undefined =>
  attempt(() => {
    if (process.platform === 'linux') {
      return otherProcessIds().map((pid) => ({
        pid: Number(pid),
        command:
          attempt(() => fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ')) ??
          '',
        folder: attempt(() => fs.readlinkSync(`/proc/${pid}/cwd`)),
      }));
    }
    const listing =
      process.platform === 'win32'
        ? outputOf('powershell.exe', ['-NoProfile', '-NonInteractive', '-Command', WINDOWS_LIST])
        : outputOf('/bin/ps', ['-axww', '-o', 'pid=', '-o', 'args=']);
    const all = [...listing.matchAll(/^ *(\d+) +(.*)$/gm)].map(([, pid, command]) => ({
      pid: Number(pid),
      command,
    }));
    // A list without us is not the whole list.
    return all.some(({ pid }) => pid === process.pid)
      ? all.filter(({ pid }) => pid !== process.pid)
      : undefined;
  });

export function isAlive(pid: number): boolean {
  if (!Number.isInteger(pid) || pid <= 0) return false;
  try {
    return process.kill(pid, 0); // Signal 0 only asks.
  } catch (error) {
    return errorCode(error) !== 'ESRCH';
  }
}

/** When a Linux process started, in clock ticks, which tells it from a later one with the same id. */
export const startTicksOf = (pid: number): string | undefined =>
  attempt(
    () =>
      fs
        .readFileSync(`/proc/${pid}/stat`, 'utf8')
        .replace(/^.*\) /s, '')
        .split(' ')[19],
  );

/** For a message. The arguments may hold a prompt or a key, so they are left out. */
export function describeProcess({ pid, command }: RunningProcess): string {
  const program = /^"([^"]*)"|^\S*/.exec(command)!;
  const name = (program[1] ?? program[0]).split(/[\\/]/).at(-1);
  return name ? `process ${pid} (${name})` : `process ${pid}`;
}

/**
 * Whether the folder that a process takes from its environment is this one, also if it runs in a container.
 * Undefined if we cannot tell, which is always so off Linux.
 */
export function usesFolder(
  { pid }: RunningProcess,
  folder: string,
  folderIn: (variable: (name: string) => string | undefined) => string | undefined,
): boolean | undefined {
  try {
    const entries = fs.readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0');
    const theirs = folderIn(
      (name) =>
        entries.find((entry) => entry.startsWith(`${name}=`))?.slice(name.length + 1) || undefined,
    );
    if (theirs === undefined || !path.isAbsolute(theirs)) return undefined;
    return ifPresent(() => identityOf(`/proc/${pid}/root${theirs}`)) === identityOf(folder);
  } catch {
    return undefined;
  }
}
