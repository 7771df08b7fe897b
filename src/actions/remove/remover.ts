import fs from 'node:fs';
import path from 'node:path';
import { errorCode, Refusal } from '../../model/refusal.ts';
import { allocated, attempt, ifPresent, isInside } from '../../system/files.ts';
import type { Run } from '../job.ts';

/** What removing one entry counts as in the progress of a job. */
const ENTRY_EFFORT = 64 << 10;

/** Refuses a path that is not strictly inside `root`, or that is reached through a link. */
export function checkRemovable(root: string, target: string): void {
  if (target === root || target !== path.resolve(target) || !isInside(root, target)) throw new Error(`${target} is not inside ${root}.`);
  const folder = path.dirname(target);
  const real = ifPresent(() => fs.realpathSync.native(folder)) ?? folder;
  if (real !== folder) throw new Refusal('linked', `${folder} is a link to ${real}, and we follow no link when removing.`);
}

async function removeEntry(entry: string, device: number, { outcome, pace }: Pick<Run, 'outcome' | 'pace'>, top = false): Promise<number> {
  const stats = ifPresent(() => fs.lstatSync(entry));
  if (!stats) return 0;
  if (stats.dev !== device && !top && stats.isDirectory()) throw new Refusal('linked', `${entry} is another volume, mounted there.`);
  let files = 0;
  if (stats.isDirectory()) {
    for (const name of fs.readdirSync(entry)) files += await removeEntry(path.join(entry, name), stats.dev, { outcome, pace });
    fs.rmdirSync(entry);
  } else {
    fs.unlinkSync(entry); // For a link, the link itself.
    files = 1;
  }
  if (stats.isDirectory() || stats.nlink === 1) outcome.freedBytes += allocated(stats);
  await pace.advance(ENTRY_EFFORT);
  return files;
}

/** The one way in which anything is removed. `target` must come from an allowlist. Resolves to the count of files. */
export async function remove(root: string, target: string, run: Pick<Run, 'outcome' | 'pace'>): Promise<number> {
  checkRemovable(root, target);
  try {
    return await removeEntry(target, NaN, run, true);
  } catch (error) {
    throw errorCode(error) === 'EBUSY' ? new Refusal('in-use', `A program has ${(error as NodeJS.ErrnoException).path} open.`) : error;
  }
}

/** Removes a folder, and the folders in it, if no file is left there. */
export function removeIfEmpty(root: string, folder: string): void {
  attempt(() => {
    checkRemovable(root, folder);
    if (!fs.lstatSync(folder).isDirectory()) return;
    for (const name of fs.readdirSync(folder)) removeIfEmpty(root, path.join(folder, name));
    fs.rmdirSync(folder);
  });
}

/** The files in or at a path, with no link followed. */
export function filesAt(target: string): { path: string; stats: fs.Stats }[] {
  const stats = attempt(() => fs.lstatSync(target));
  if (!stats?.isDirectory()) return stats?.isFile() ? [{ path: target, stats }] : [];
  return (attempt(() => fs.readdirSync(target)) ?? []).flatMap((name) => filesAt(path.join(target, name)));
}
