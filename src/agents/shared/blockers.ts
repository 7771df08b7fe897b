import { MINUTE } from '../../model/collections.ts';
import { count } from '../../model/format.ts';
import type { Blocker, Store } from '../../model/inventory.ts';
import { isProgram, isRecent, RECENT_MS, UNKNOWN_PROCESS } from '../../system/activity.ts';
import { describeProcess, type RunningProcess } from '../../system/processes.ts';
import type { Agent } from '../agent.ts';

export const quit = ({ agentName }: Store, detail?: string): Blocker => ({
  remedy: `Quit ${agentName}`,
  detail,
});

export function quitProcess(
  store: Store,
  running: RunningProcess | undefined,
): Blocker | undefined {
  if (running === UNKNOWN_PROCESS) {
    return {
      remedy: 'Try again',
      detail: 'The system would not tell us which programs are running.',
    };
  }
  return running && quit(store, `It runs as ${describeProcess(running)}.`);
}

/** For an agent of which we know no sign but its open files, which always count. */
export const noOtherSign: Agent['whyRunning'] = () => undefined;

/** For an agent whose only sign is a program of one of these names. */
export const whileProgramRuns =
  (...names: string[]): Agent['whyRunning'] =>
  (store, { activity }) =>
    quitProcess(store, activity.find(isProgram(...names)));

/** For an agent that may run where we cannot see it, such as in a container, and does not say so. */
export function waitAfterWrite({ agentName }: Store, written: number): Blocker | undefined {
  if (!isRecent(written)) return undefined;
  const minutes = Math.ceil((written + RECENT_MS - Date.now()) / MINUTE);
  return {
    remedy: `Wait ${count(minutes, 'minute')}`,
    detail: `${agentName} wrote here in the last 10 minutes, and does not say whether it has quit.`,
  };
}
