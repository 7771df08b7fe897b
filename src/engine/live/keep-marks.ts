import { familyOf } from '../../model/family.ts';
import type { Inventory, Session } from '../../model/inventory.ts';
import { SessionIds } from '../../model/session-ids.ts';

/** `keptSessions`, less what keeps these sessions. A typed prefix that also stands for others gives way to their ids. */
export function withoutMarks(
  keptSessions: string[],
  sessions: Session[],
  inventory: Inventory,
): string[] {
  const ids = new Set(
    sessions.flatMap((session) => familyOf(inventory).withAncestors(session)).map(({ id }) => id),
  );
  const allIds = new Set(inventory.sessions.map(({ id }) => id));
  return keptSessions.flatMap((typed) => {
    if (allIds.has(typed)) return ids.has(typed) ? [] : typed;
    const named = new SessionIds([typed]);
    return ids.values().some((id) => named.has(id))
      ? [...allIds].filter((id) => named.has(id) && !ids.has(id))
      : typed;
  });
}
