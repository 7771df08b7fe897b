import { backendOf } from '../../agents/all.ts';
import type { BackendContext } from '../../agents/backend.ts';
import { throttled } from '../../model/collections.ts';
import { familyOf } from '../../model/family.ts';
import type { Inventory, Session } from '../../model/inventory.ts';
import { type MarkKind, refusals } from '../../model/refusals.ts';
import { looksLikeId, SessionIds } from '../../model/session-ids.ts';
import { readSettings, settingsFile } from '../../settings/settings-file.ts';
import type { Host } from '../../system/host.ts';

/** Throws if the settings are damaged, or if something in `keptSessions` may be meant to protect a session and does not. */
export function readKeptSessions(host: Host, { sessions }: Inventory): SessionIds {
  const { keptSessions } = readSettings(host);
  const namesNothing = (typed: string): boolean => {
    const named = new SessionIds([typed]);
    return !sessions.some(({ id }) => named.has(id));
  };
  const unclear = keptSessions.find((typed) => !looksLikeId(typed) && namesNothing(typed));
  if (unclear !== undefined) {
    throw new Error(
      `The settings file ${settingsFile(host)} is damaged: keptSessions: "${unclear}" is not the id of a session`,
    );
  }
  return new SessionIds(keptSessions);
}

/** Tells what must lose neither its detail nor its place. It reads the marks again as time passes, so it serves a plan and its jobs. */
export class Protection {
  private readonly context: BackendContext;
  private readonly keptIds = throttled(() =>
    readKeptSessions(this.context.host, this.context.inventory),
  );

  /** Throws if the settings cannot be read. */
  constructor(context: BackendContext) {
    this.context = context;
    this.keptIds();
  }

  /** Refuses a session that is marked, or whose parent is. `who` starts the reason. */
  check(session: Session, who = 'It'): Promise<void> {
    const ancestors = familyOf(this.context.inventory).withAncestors(session);
    const unlistedParent = ancestors.at(-1)!.parentId;
    return this.checkIds(
      [...ancestors.map(({ id }) => id), ...(unlistedParent === null ? [] : [unlistedParent])],
      session,
      who,
    );
  }

  /** The same, and for its forks, which show its turns as their own. The scan need not list them. */
  async checkWithForks(session: Session, otherIds: string[] = []): Promise<void> {
    await this.check(session);
    const relatives = await backendOf(session).rewrite?.forks?.relativesOf(session, this.context);
    for (const id of new Set([...(relatives?.forks ?? []), ...otherIds])) {
      await this.checkIds([id], session, `Its fork ${id}, which would lose the same,`);
    }
  }

  /** `ids` are those of one session and its parents, in the store of `neighbour`. */
  private async checkIds(ids: string[], neighbour: Session, who: string): Promise<void> {
    const { marks } = backendOf(neighbour);
    const withParents = (await marks?.withParents(neighbour.store, ids, this.context)) ?? ids;
    const inAgent = marks?.read(neighbour.store, this.context);
    const marked: [MarkKind, SessionIds | undefined][] = [
      ['keep', this.keptIds()],
      ['pin', inAgent?.pinned],
      ['save', inAgent?.saved],
    ];
    for (const [mark, markedIds] of marked) {
      const id = withParents.find((candidate) => markedIds?.has(candidate));
      if (id !== undefined) {
        throw id === ids[0] ? refusals.marked(who, mark) : refusals.parentMarked(who, id, mark);
      }
    }
    if (inAgent?.fault) throw inAgent.fault;
  }
}
