import fs from 'node:fs';
import path from 'node:path';
import { entriesOf, ifPresent } from './files.ts';

/** Folders that only hold mount points, so that a missing entry in one is a missing volume. */
const MOUNT_PARENTS = /^(\/|\/(Volumes|mnt|net|home|Users|workspaces)|(\/run)?\/media(\/[^/]+)?|.*\/(gvfs|CloudStorage))$/;

/** Whether a folder was deleted, as against being on a disk, share or container that is not here now. If we can't tell, it was not. */
export function isGoneFromItsVolume(folder: string | null | undefined): boolean {
  if (!folder || !path.isAbsolute(folder)) return false;
  try {
    let present = folder;
    while (!ifPresent(() => fs.lstatSync(present))) {
      if (path.dirname(present) === present) return false;
      present = path.dirname(present);
    }
    // An empty folder, or a link to nothing, may be where a volume is mounted when it is here.
    return present !== folder && !MOUNT_PARENTS.test(present) && entriesOf(present).length > 0;
  } catch {
    return false;
  }
}
