import fs from 'node:fs';
import path from 'node:path';
import { attempt, makeFolder, readText } from '../../../system/files.ts';
import { type Host, ownFolders } from '../../../system/host.ts';

// We note the threads whose files Reclaim removed while their rows stayed in Codex's index, so that we do not take them
// for forks on a disk that is away. Losing the note only makes us refuse more.

const fileOf = (host: Host): string => path.join(ownFolders(host).state, 'removed-threads.jsonl');

const lineOf = (root: string, threadId: string): string => JSON.stringify([root, threadId]);

export function noteRemovedThreads(host: Host, root: string, threadIds: string[]): void {
  if (threadIds.length === 0) return;
  attempt(() => {
    makeFolder(path.dirname(fileOf(host)));
    fs.appendFileSync(fileOf(host), threadIds.map((id) => `${lineOf(root, id)}\n`).join(''), {
      mode: 0o600,
    });
  });
}

export function readRemovedThreads(host: Host): (root: string, threadId: string) => boolean {
  const lines = new Set(attempt(() => readText(fileOf(host)).split('\n')));
  return (root, threadId) => lines.has(lineOf(root, threadId));
}
