import { createHash } from 'node:crypto';
import path from 'node:path';
import type { StoredFile } from '../../../model/inventory.ts';
import { isInside } from '../../../system/files.ts';
import type { Listing } from '../../backend.ts';
import { readHead } from '../rollout/head.ts';
import { rolloutName } from '../rollout/name.ts';
import { ROLLOUT_FOLDERS } from './layout.ts';
import { isDetached } from './lineage.ts';
import { listRollouts } from './rollout-folders.ts';

async function detachedAmong(files: string[]): Promise<string[]> {
  const detached: string[] = [];
  for (const file of files) {
    if (rolloutName(file) && isDetached(await readHead(file).catch(() => undefined))) {
      detached.push(file);
    }
  }
  return detached;
}

const stampOfAll = (files: StoredFile[]): string =>
  files
    .reduce((hash, file) => hash.update(file.path + file.stamp), createHash('sha1'))
    .digest('hex');

/**
 * The forks that an interrupted rewrite of their base left detached. They are found from the files alone, since the journal
 * may be lost or in another home. A folder is read again only when something in it has changed.
 */
export async function findDetachedForks({
  root,
  files,
  links,
  remember,
}: Listing): Promise<string[]> {
  const detached: string[] = [];
  for (const [folder, inside] of Map.groupBy(files, (file) => path.dirname(file.path))) {
    detached.push(
      ...(await remember({ path: folder, stamp: stampOfAll(inside) }, () =>
        detachedAmong(inside.map((file) => file.path)),
      )),
    );
  }
  if (
    !links.some((link) => ROLLOUT_FOLDERS.some((name) => isInside(path.join(root, name), link)))
  ) {
    return detached;
  }
  const listed = new Set(files.map((file) => file.path));
  const behindLinks = listRollouts([root]).files.filter((file) => !listed.has(file));
  return [...detached, ...(await detachedAmong(behindLinks))];
}
