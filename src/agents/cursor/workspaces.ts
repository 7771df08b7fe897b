import path from 'node:path';
import { fileURLToPath } from 'node:url';
import * as v from 'valibot';
import { sum } from '../../model/collections.ts';
import { count } from '../../model/format.ts';
import { attempt, readJson } from '../../system/files.ts';
import { isGoneFromItsVolume } from '../../system/volumes.ts';
import type { Listing } from '../backend.ts';

const Workspace = v.object({ folder: v.optional(v.string()), workspace: v.optional(v.string()) });

export const workspaceStorage = (root: string): string =>
  path.join(root, 'User', 'workspaceStorage');

/** The local path of a workspace. A remote one has none. */
export function workspacePath(root: string, id: string): string | undefined {
  return attempt(() => {
    const { folder, workspace } = v.parse(
      Workspace,
      readJson(path.join(workspaceStorage(root), path.basename(id), 'workspace.json')),
    );
    return fileURLToPath(folder ?? workspace ?? '');
  });
}

/** They still hold chat images and old chat lists, so they are only shown. */
export function noteGoneWorkspaces({ root, files, facts }: Listing): void {
  const prefix = workspaceStorage(root) + path.sep;
  const byWorkspace = Map.groupBy(
    files.filter((file) => file.path.startsWith(prefix)),
    (file) => file.path.slice(prefix.length).split(path.sep)[0],
  );
  const gone = [...byWorkspace].filter(([id]) => isGoneFromItsVolume(workspacePath(root, id)));
  const bytes = sum(
    gone.flatMap(([, inside]) => inside),
    (file) => file.bytes,
  );
  if (gone.length > 0) {
    facts.push({
      label: `Storage of ${count(gone.length, 'workspace')} whose folder is gone`,
      bytes,
    });
  }
}
