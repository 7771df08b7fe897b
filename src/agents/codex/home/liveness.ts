import fs from 'node:fs';
import path from 'node:path';
import type { Blocker, Store } from '../../../model/inventory.ts';
import { refusals } from '../../../model/refusals.ts';
import { isProgram, isRecent } from '../../../system/activity.ts';
import { entriesOf, resolvedPath } from '../../../system/files.ts';
import type { Host } from '../../../system/host.ts';
import { tryLock } from '../../../system/lock.ts';
import type { RunningProcess } from '../../../system/processes.ts';
import type { Surroundings, UseCheck } from '../../backend.ts';
import { quit, quitProcess } from '../../shared/blockers.ts';

export const lockFolder = (root: string): string => path.join(root, 'thread-writer-locks');

export const coordinationFile = (folder: string): string => path.join(folder, '.coordination.lock');

const threadLocks = (root: string): string[] =>
  entriesOf(lockFolder(root)).filter((file) => !path.basename(file).startsWith('.'));

const isCodex = isProgram('codex');

const isUpdater = ({ command }: RunningProcess): boolean =>
  command.includes(' daemon pid-update-loop');

/** SQLite keeps this file while a database is open. It also stays after a crash. */
export const hasOpenDatabase = (root: string): boolean =>
  entriesOf(root).some((file) => file.endsWith('.sqlite-shm'));

function isHeld(file: string): boolean {
  try {
    using lock = tryLock(file, { create: false });
    return !lock;
  } catch {
    return fs.existsSync(file);
  }
}

/** A lock file alone says nothing: a crash leaves it behind. */
function hasLockedThread(root: string): boolean {
  const locks = threadLocks(root);
  if (locks.length === 0) return false;
  // Codex waits for this one before it asks for a thread's lock, so that our trying those cannot turn it away.
  const coordination = coordinationFile(lockFolder(root));
  if (!fs.existsSync(coordination)) return locks.some(isHeld);
  try {
    using lock = tryLock(coordination, { create: false });
    return !lock || locks.some(isHeld);
  } catch {
    return true;
  }
}

/** A loaded thread keeps its rollout and its lock file open. Trying the lock here could turn Codex itself away. */
export function useCheck(root: string, { activity }: Surroundings): UseCheck {
  const locks = new Map(threadLocks(root).map((file) => [path.basename(file, '.lock'), file]));
  // Windows shows us only what is locked, and Codex before 0.147.0 takes no locks.
  const mayBeUnlocked = process.platform === 'win32' && !fs.existsSync(lockFolder(root));
  return ({ id, transcripts }) => {
    const lock = locks.get(id);
    const isLocked =
      lock !== undefined && (activity.isPassive || activity.openFiles().holdersIn(lock).length > 0);
    const isOpen = transcripts.some(
      (file) =>
        activity.openFiles().has(file.path) ||
        (mayBeUnlocked && isRecent(file.modified) && activity.find(isCodex)),
    );
    return isLocked || isOpen ? refusals.threadOpen() : undefined;
  };
}

export function explainProcess(
  running: RunningProcess,
  store: Store,
  host: Host,
): Blocker | undefined {
  const { pid, command } = running;
  // Its path may have spaces, which only its arguments then make up for.
  if (!isCodex(running) && !/[\\/]codex(\.exe)?"? app-server/.test(command)) return undefined;
  if (isUpdater(running)) {
    return {
      remedy: `End process ${pid}`,
      detail: "It is Codex's updater, which stays when Codex quits.",
      isBystander: true,
    };
  }
  if (command.includes(' --managed-daemon')) {
    const isUsualHome = store.root === resolvedPath(path.join(host.home, '.codex'));
    const where = isUsualHome ? '' : ` The command needs CODEX_HOME set to ${store.root}.`;
    return {
      remedy: 'Quit Codex and run "codex app-server daemon stop"',
      detail: `Its background server (process ${pid}) stays when you quit.${where}`,
    };
  }
  return quit(
    store,
    command.includes('openai.chatgpt-')
      ? "It runs in your editor's Codex extension, until you close that window."
      : undefined,
  );
}

export function whyRunning(store: Store, surroundings: Surroundings): Blocker | undefined {
  // Windows does not tell us what is open.
  const running =
    process.platform === 'win32' && hasOpenDatabase(store.root)
      ? surroundings.activity.find((other) => isCodex(other) && !isUpdater(other))
      : undefined;
  if (running) {
    return explainProcess(running, store, surroundings.host) ?? quitProcess(store, running);
  }
  return hasLockedThread(store.root)
    ? quit(store, 'It has a thread of this home open, perhaps from a container or as another user.')
    : undefined;
}
