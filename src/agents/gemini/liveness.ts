import path from 'node:path';
import type { Blocker, Store } from '../../model/inventory.ts';
import { refusals } from '../../model/refusals.ts';
import { isNode, isRecent } from '../../system/activity.ts';
import { realPathOf } from '../../system/files.ts';
import { type RunningProcess, usesFolder } from '../../system/processes.ts';
import type { Surroundings, UseCheck } from '../backend.ts';
import { quitProcess, waitAfterWrite } from '../shared/blockers.ts';

const isGemini = ({ command }: RunningProcess): boolean =>
  isNode(command) && /[\\/]gemini(\.js)?("|\s|$)|@google[\\/]gemini-cli/.test(command);

/** Its folder is `.gemini` in its home, or in that home's `.cache`. */
const mayUse = (process: RunningProcess, root: string): boolean =>
  ['.gemini', '.cache/.gemini'].some((name) => {
    const isUsed = usesFolder(process, root, (variable) => {
      const home = variable('GEMINI_CLI_HOME') ?? variable('HOME');
      return home && path.join(home, name);
    });
    return isUsed ?? true;
  });

/** It keeps no lock and no open file, so any chat of a project in which it runs may be the open one. */
export function useCheck(_root: string, { activity }: Surroundings): UseCheck {
  return (session) => {
    if (session.transcripts.some((file) => isRecent(file.modified))) {
      return refusals.recentlyWritten();
    }
    const isHere = ({ folder }: RunningProcess): boolean =>
      folder === undefined || session.project === null || folder === realPathOf(session.project);
    return (
      activity.find((process) => isGemini(process) && isHere(process)) &&
      refusals.agentRunning(session.agentName)
    );
  };
}

export function whyRunning(store: Store, { activity }: Surroundings): Blocker | undefined {
  const running = activity.find((process) => isGemini(process) && mayUse(process, store.root));
  return quitProcess(store, running) ?? waitAfterWrite(store, store.written);
}
