import fs from 'node:fs';
import { errorCode } from '../model/errors.ts';
import { Refusal, refusals } from '../model/refusals.ts';
import { attempt, ifPresent, isRefusedAsOpen } from '../system/files.ts';
import type { Host } from '../system/host.ts';
import { ProgressMeter } from '../system/progress-meter.ts';
import { hiddenBeside, Journal, type RemovalEntry } from './journal.ts';
import { checkOneVolume, checkRemovable, type Removal, remove } from './remover.ts';

/** Undefined on a disk too full for it, where removal is the way out and must go on. */
const tryJournal = (
  host: Host,
  entry: Omit<RemovalEntry, 'version'>,
): Journal<RemovalEntry> | undefined => attempt(() => Journal.beginRemoval(host, entry));

/** False on a disk too full for the new name. */
function tryRename(folder: string, name: string): boolean {
  try {
    fs.renameSync(folder, name);
    return true;
  } catch (error) {
    if (errorCode(error) === 'ENOSPC') return false;
    throw isRefusedAsOpen(error) ? refusals.folderOpen(folder) : error;
  }
}

/** Removes what belongs together, in order. Once `path`, which is among it, has gone, the next run finishes an interrupted removal. */
export async function removeTogether(
  host: Host,
  entry: Omit<RemovalEntry, 'version'>,
  removal: Removal,
): Promise<void> {
  for (const target of entry.removing) {
    checkRemovable(entry.root, target);
    checkOneVolume(target);
  }
  const journal = entry.removing.length > 1 ? tryJournal(host, entry) : undefined;
  for (const target of entry.removing) await remove(entry.root, target, removal);
  journal?.end();
}

/** Removes a file or folder. A folder leaves its place in one step, so that no agent finds half of it. */
export async function removeAtOnce(
  host: Host,
  root: string,
  target: string,
  removal: Removal,
): Promise<void> {
  checkRemovable(root, target);
  checkOneVolume(target);
  const hidden = hiddenBeside(target, 'gone');
  const journal = ifPresent(() => fs.lstatSync(target).isDirectory())
    ? tryJournal(host, { root, path: target, removing: [hidden] })
    : undefined;
  if (!journal || !tryRename(target, hidden)) {
    journal?.end();
    await remove(root, target, removal);
    return;
  }
  try {
    await remove(root, hidden, removal);
  } catch (error) {
    // What has to stay, such as a mounted volume, stays where it was.
    if (error instanceof Refusal) fs.renameSync(hidden, target);
    throw error;
  }
  journal.end();
}

/** A conversation that is still there was not touched, and may have been continued since. */
export async function finishRemoval({
  root,
  path: subject,
  removing,
}: RemovalEntry): Promise<void> {
  if (removing.includes(subject) && ifPresent(() => fs.lstatSync(subject))) return;
  for (const target of removing) {
    await remove(root, target, { meter: new ProgressMeter(), outcome: { freedBytes: 0 } }).catch(
      (error) => {
        if (!(error instanceof Refusal && error.code === 'linked')) throw error; // That one stays for good.
      },
    );
  }
}
