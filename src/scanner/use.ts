import { agentOf, backendOf } from '../agents/all.ts';
import type { Surroundings, UseCheck } from '../agents/backend.ts';
import { quit } from '../agents/shared/blockers.ts';
import { getOrAdd } from '../model/collections.ts';
import type { Blocker, Store } from '../model/inventory.ts';
import { UNKNOWN_PROCESS } from '../system/activity.ts';
import type { Holder } from '../system/open-files.ts';
import { describeProcess } from '../system/processes.ts';

/** Tells, as of now, why a session is in use. */
export function useCheck(surroundings: Surroundings): UseCheck {
  const checks = new Map<string, UseCheck>();
  return (session) =>
    getOrAdd(checks, session.store, () => backendOf(session).inUse(session.store, surroundings))(
      session,
    );
}

function blockerFor(
  { pid, file }: Holder,
  store: Store,
  { host, activity }: Surroundings,
): Blocker {
  if (pid === undefined) {
    return quit(store, `${file} counts as open, and the system does not tell us by whom.`);
  }
  const found = activity.find((other) => other.pid === pid);
  const running = found && found !== UNKNOWN_PROCESS ? found : { pid, command: '' };
  const own = agentOf(store).explainProcess?.(running, store, host);
  return (
    own ??
    quit(store, `If that is not enough, end ${describeProcess(running)}, which has ${file} open.`)
  );
}

/** One for each process that has something at or in a path of the store open. Those that have more to say come first. */
export function holdersOf(target: string, store: Store, surroundings: Surroundings): Blocker[] {
  const byProcess = Map.groupBy(
    surroundings.activity.openFiles().holdersIn(target),
    (holder) => holder.pid,
  );
  const blockers = Array.from(byProcess.values(), ([holder]) =>
    blockerFor(holder, store, surroundings),
  );
  return blockers.sort((a, b) => Number(!a.detail) - Number(!b.detail));
}

/** Why the agent counts as running on a store, for the things that it does not lock one by one. */
export const whyRunning = (store: Store, surroundings: Surroundings): Blocker | undefined =>
  holdersOf(store.root, store, surroundings).find((blocker) => !blocker.isBystander) ??
  agentOf(store).whyRunning(store, surroundings);
