import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { errorCode } from '../model/refusal.ts';
import { attempt } from './files.ts';

export interface RunningProcess {
  pid: number;
  command: string;
  /** Known only on Linux. */
  folder?: string;
}

export const otherProcessIds = (): string[] =>
  fs.readdirSync('/proc').filter((name) => /^\d+$/.test(name) && Number(name) !== process.pid);

export const outputOf = (program: string, args: string[]): string =>
  execFileSync(program, args, { encoding: 'utf8', maxBuffer: 256 << 20, timeout: 60_000, windowsHide: true, stdio: ['ignore', 'pipe', 'ignore'] });

const WINDOWS_LIST = 'Get-CimInstance Win32_Process | ForEach-Object { "$($_.ProcessId) $($_.CommandLine)" }';

/** Undefined when the system will not say. */
export const listProcesses = (): RunningProcess[] | undefined =>
  attempt(() => {
    if (process.platform === 'linux') {
      return otherProcessIds().map((pid) => ({
        pid: Number(pid),
        command: attempt(() => fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ')) ?? '',
        folder: attempt(() => fs.readlinkSync(`/proc/${pid}/cwd`)),
      }));
    }
    const listing =
      process.platform === 'win32'
        ? outputOf('powershell.exe', ['-NoProfile', '-NonInteractive', '-EncodedCommand', Buffer.from(WINDOWS_LIST, 'utf16le').toString('base64')])
        : outputOf('/bin/ps', ['-axww', '-o', 'pid=,args=']);
    return [...listing.matchAll(/^ *(\d+) +(.*)$/gm)].map(([, pid, command]) => ({ pid: Number(pid), command }));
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
  attempt(() => fs.readFileSync(`/proc/${pid}/stat`, 'utf8').replace(/^.*\) /s, '').split(' ')[19]);
