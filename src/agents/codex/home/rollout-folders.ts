import fs from 'node:fs';
import path from 'node:path';
import { reasonOf } from '../../../model/errors.ts';
import type { Problem } from '../../../model/inventory.ts';
import { identityOf, resolvedPath } from '../../../system/files.ts';
import { readIfExists } from '../../../system/volumes.ts';
import { ROLLOUT_FOLDERS } from './layout.ts';

export interface RolloutFolders {
  files: string[];
  /** The identity of each folder that holds some of them. Homes that have one in common share rollouts. */
  identities: Set<string>;
  /** Where the links among them lead. */
  linkTargets: string[];
  /** The folders that cannot be listed, and the links that lead nowhere. A fork may be hidden there. */
  unlisted: Problem[];
}

/** Every file under these homes' rollout folders, also behind links. A folder with several names is listed under the first. */
export function listRollouts(roots: string[]): RolloutFolders {
  const found: RolloutFolders = { files: [], identities: new Set(), linkTargets: [], unlisted: [] };
  const listed = new Set<string>();

  const listFolder = (folder: string, links: string[]): void => {
    const identity = identityOf(folder);
    if (listed.has(identity)) return;
    listed.add(identity);
    found.identities.add(identity);
    for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
      const inside = folder + path.sep + entry.name;
      if (entry.isDirectory()) guarded(inside, () => listFolder(inside, links));
      else (entry.isSymbolicLink() ? links : found.files).push(inside);
    }
  };

  const follow = (link: string, links: string[]): void => {
    const target = resolvedPath(link);
    if (target !== link) found.linkTargets.push(target);
    if (fs.statSync(link).isDirectory()) return listFolder(link, links);
    found.files.push(link);
    found.identities.add(identityOf(path.dirname(target)));
  };

  const guarded = (target: string, list: () => void): void => {
    try {
      readIfExists(target, () => {
        list();
        return true;
      });
    } catch (error) {
      found.unlisted.push({ path: target, reason: reasonOf(error) });
    }
  };

  for (const root of roots) {
    // Links come last, so that a rollout gets the name under which the scan lists it.
    const waiting = ROLLOUT_FOLDERS.map((name) => path.join(root, name));
    for (const next of waiting) guarded(next, () => follow(next, waiting));
  }
  return found;
}
