import type { UseCheck } from '../agents/agent.ts';
import { agentOf } from '../agents/all.ts';
import { getOrAdd } from '../model/collections.ts';
import type { Store } from '../model/inventory.ts';
import { Activity } from '../system/activity.ts';

/** Tells, as of now, why a session is in use. */
export function useCheck(activity = new Activity()): UseCheck {
  const checks = new Map<string, UseCheck>();
  return (session) => getOrAdd(checks, session.store, () => agentOf(session.agent).useCheck?.(session.store, activity) ?? ((): undefined => undefined))(session);
}

/** Whether the agent runs on a store, for the things that it does not lock one by one. */
export const isRunning = (store: Store, stores: Store[], activity: Activity): boolean =>
  activity.openFiles().hasInside(store.root) || (agentOf(store.agent).isRunning?.(store, activity, stores) ?? false);
