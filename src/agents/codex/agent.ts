import fs from 'node:fs';
import path from 'node:path';
import { entriesOf } from '../../system/files.ts';
import { tryLock } from '../../system/lock.ts';
import type { Agent } from '../agent.ts';
import { codexSites } from './homes.ts';
import { findForkPoints } from './lineage.ts';
import { codexRules } from './rules.ts';
import { listCodexSessions } from './sessions.ts';

export const HELD_BY_CODEX = 'Codex has it open. Close the thread or quit Codex, then try again.';

export const lockFolder = (root: string): string => path.join(root, 'thread-writer-locks');

/** The threads whose writer lock is held. A lock file alone says nothing: a crash leaves it behind. */
function lockedThreads(root: string): string[] {
  return entriesOf(lockFolder(root))
    .filter((file) => {
      try {
        if (path.basename(file).startsWith('.') || !fs.existsSync(file)) return false;
        using lock = tryLock(file, { create: false });
        return !lock;
      } catch {
        return fs.existsSync(file);
      }
    })
    .map((file) => path.basename(file, '.lock'));
}

export const codex: Agent = {
  id: 'codex',
  sites: codexSites,
  listSessions: listCodexSessions,
  rules: codexRules,
  forkPoints: findForkPoints,

  // A loaded thread keeps its rollout and its lock file open. Trying the lock here could turn Codex itself away.
  useCheck(root, activity) {
    const locks = new Map(entriesOf(lockFolder(root)).map((file) => [path.basename(file, '.lock'), file]));
    return ({ id, transcripts }) => {
      const lock = locks.get(id);
      const isOpen = transcripts.some((file) => activity.openFiles().has(file.path)) || (lock && activity.openFiles().hasInside(lock));
      return isOpen ? HELD_BY_CODEX : undefined;
    };
  },

  isRunning: ({ root }) => lockedThreads(root).length > 0,
};
