import path from 'node:path';
import type { Task } from '../model/plan.ts';
import { makeFolder } from '../system/files.ts';
import { type Host, ownFolders } from '../system/host.ts';
import { tryLock, waitForLock } from '../system/lock.ts';

export function ownLockFile(host: Host, name: string): string {
  const { state } = ownFolders(host);
  makeFolder(state);
  return path.join(state, `${name}.lock`);
}

/** Only one window, command or cron job changes stores at a time. Undefined while another does. */
export const tryActionLock = (host: Host): Disposable | undefined =>
  tryLock(ownLockFile(host, 'actions'));

export async function takeActionLock(
  host: Host,
  { signal, onProgress }: Task,
): Promise<Disposable> {
  const lock = tryActionLock(host);
  if (lock) return lock;
  onProgress?.({ label: 'Waiting for another Agent Storage to finish', fraction: 0 });
  return (await waitForLock(ownLockFile(host, 'actions'), Infinity, signal))!;
}
