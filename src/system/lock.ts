import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { once } from '../model/collections.ts';
import { errorCode } from '../model/errors.ts';
import { refusals } from '../model/refusals.ts';
import { OpenFile } from './files.ts';

interface NativeLocks {
  tryLock(descriptor: number, offset: number, length: number, exclusive: boolean): void;
}

const RETRY_MS = 25;

const nativeLocks = once((): NativeLocks => {
  const addon = { exports: {} as NativeLocks };
  process.dlopen(
    addon,
    path.join(
      import.meta.dirname,
      '..',
      'prebuilds',
      `locks-${process.platform}-${process.arch}.node`,
    ),
  );
  return addon.exports;
});

/** Takes the kind of lock that Rust's `File::lock` takes: `flock` on Unix and `LockFileEx` on Windows. */
function tryLockDescriptor(descriptor: number): boolean {
  if (process.platform === 'linux') {
    // The addon takes an fcntl lock on Linux, which does not see flock. A child's flock stays with our descriptor.
    const { status, error } = spawnSync('flock', ['-n', '3'], {
      stdio: ['ignore', 'ignore', 'ignore', descriptor],
      env: { PATH: '/usr/bin:/bin:/run/current-system/sw/bin' },
    });
    if (status !== 0 && status !== 1) throw error ?? new Error(`flock ended with ${status}`);
    return status === 0;
  }
  try {
    nativeLocks().tryLock(descriptor, 0, 0, true);
    return true;
  } catch (error) {
    if (errorCode(error) === 'EAGAIN' || errorCode(error) === 'EBUSY') return false;
    throw error;
  }
}

/** Locks a file until the result is disposed, making it if need be. Undefined when another process holds it. */
export function tryLock(file: string, { create = true } = {}): OpenFile | undefined {
  const isNew = create && !fs.existsSync(file);
  const opened = new OpenFile(
    file,
    create ? fs.constants.O_RDWR | fs.constants.O_CREAT : 'r',
    0o644,
  );
  let isOurs = false;
  try {
    if (isNew && process.getuid?.() === 0) {
      // Under sudo or root's cron, the folder's owner must still be able to open it.
      const { uid, gid } = fs.statSync(path.dirname(file));
      fs.fchownSync(opened.descriptor, uid, gid);
    }
    isOurs = tryLockDescriptor(opened.descriptor);
    return isOurs ? opened : undefined;
  } catch (error) {
    throw refusals.lockUntestable(file, error);
  } finally {
    if (!isOurs) opened[Symbol.dispose]();
  }
}

export async function waitForLock(
  file: string,
  milliseconds: number,
  signal?: AbortSignal,
): Promise<OpenFile | undefined> {
  const deadline = Date.now() + milliseconds;
  for (let pause = RETRY_MS; ; pause = Math.min(2 * pause, 500)) {
    const lock = tryLock(file);
    if (lock || Date.now() >= deadline) return lock;
    await sleep(pause, undefined, { signal });
  }
}
