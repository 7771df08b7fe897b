import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { put, tempFolder } from './home.ts';

/** A small file system of its own, where we may mount one. */
export function smallDisk(test, size, { folder = tempFolder(), files = 100_000 } = {}) {
  if (
    spawnSync('mount', ['-t', 'tmpfs', '-o', `size=${size},nr_inodes=${files}`, 'tmpfs', folder])
      .status !== 0
  )
    test.skip();
  return { folder, [Symbol.dispose]: () => execFileSync('umount', ['-l', folder]) };
}

export function fillUp(folder, leave) {
  const { bavail, bsize } = fs.statfsSync(folder);
  return put(folder, 'filler', Buffer.alloc(bavail * bsize - leave));
}

/** Shows one folder at another, where we may. */
export function bindMount(test, source, at) {
  fs.mkdirSync(at, { recursive: true });
  if (spawnSync('mount', ['--bind', source, at]).status !== 0) test.skip();
  return { [Symbol.dispose]: () => spawnSync('umount', ['-l', at]) };
}
