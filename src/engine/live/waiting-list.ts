import { memoized } from '../../model/collections.ts';
import { type Inventory, sessionsByKey } from '../../model/inventory.ts';
import type { Deferrable } from '../../model/views.ts';
import type { Host } from '../../system/host.ts';
import { StateList } from '../../system/state-list.ts';

export type WaitingAction = Deferrable['items'][number];

/** Before sessions had keys, the list named them by the path of a transcript. */
const keysByPath = memoized(
  ({ sessions }: Inventory) =>
    new Map(sessions.flatMap(({ key, transcripts }) => transcripts.map(({ path }) => [path, key]))),
);

/** The confirmed actions that wait for an agent to close a session. All windows share it. */
export class WaitingList {
  private readonly stored: StateList<WaitingAction & { time: number }>;

  constructor(host: Host) {
    this.stored = new StateList(host, 'waiting');
  }

  read(inventory: Inventory): (WaitingAction & { time: number })[] {
    const keyOf = (session: string): string =>
      sessionsByKey(inventory).has(session)
        ? session
        : (keysByPath(inventory).get(session) ?? session);
    return this.stored.read().map((entry) => ({ ...entry, session: keyOf(entry.session) }));
  }

  add(items: WaitingAction[], inventory: Inventory): void {
    this.remove(
      items.map(({ session }) => session),
      inventory,
    );
    this.stored.write([
      ...this.read(inventory),
      ...items.map((item) => ({ ...item, time: Date.now() })),
    ]);
  }

  remove(keys: string[], inventory: Inventory): void {
    const going = new Set(keys);
    this.stored.write(this.read(inventory).filter(({ session }) => !going.has(session)));
  }
}
