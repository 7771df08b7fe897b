import { reachable, throttled } from '../model/collections.ts';
import { familyOf } from '../model/family.ts';
import type { Inventory, Session } from '../model/inventory.ts';
import { Refusal } from '../model/refusal.ts';
import { looksLikeId, SessionIds } from '../model/session-ids.ts';
import type { Host } from '../system/host.ts';
import { readSettings, settingsFile } from '../system/settings.ts';
import type { Bench } from './job.ts';

/** Throws if the settings are damaged, or if something in `keptSessions` may be meant to protect a session and does not. */
export function readKeptSessions(host: Host, { sessions }: Inventory): SessionIds {
  const { keptSessions } = readSettings(host);
  const namesNothing = (typed: string): boolean => {
    const named = new SessionIds([typed]);
    return !sessions.some(({ id }) => named.has(id));
  };
  const unclear = keptSessions.find((typed) => !looksLikeId(typed) && namesNothing(typed));
  if (unclear !== undefined) throw new Error(`The settings file ${settingsFile(host)} is damaged: keptSessions: "${unclear}" is not the id of a session`);
  return new SessionIds(keptSessions);
}

/** Tells what must lose neither its detail nor its place. It reads the marks again as time passes, so it serves a plan and its jobs. */
export class Protection {
  private readonly bench: Bench;
  private readonly kept = throttled(() => readKeptSessions(this.bench.host, this.bench.inventory));

  /** Throws if the settings cannot be read. */
  constructor(bench: Bench) {
    this.bench = bench;
    this.kept();
  }

  /** Refuses a session that is marked, or whose parent is. `who` starts the reason. */
  async check(session: Session, who = 'It'): Promise<void> {
    const ancestors = familyOf(this.bench.inventory).withAncestors(session);
    const ids = [...ancestors.map(({ id }) => id), ...(ancestors.at(-1)!.parentId === null ? [] : [ancestors.at(-1)!.parentId!])];
    if (session.agent === 'codex') await this.checkThread(session.store, ids, who);
    else this.checkMark(this.kept(), ids, who, 'is marked Keep. Take the mark off first.');
  }

  /** `ids` are those of a thread and its known parents. Others may be in a home that shares its rollouts. */
  async checkThread(root: string, ids: string[], who: string): Promise<void> {
    const home = this.bench.codexHomes.at(root);
    const lineage = await home.lineage();
    const withParents = [...reachable(ids, (id) => lineage.ofThread(id).flatMap(({ head }) => head?.parentId ?? []))];
    const { pinned, saved, fault } = home.marks();
    this.checkMark(this.kept(), withParents, who, 'is marked Keep. Take the mark off first.');
    this.checkMark(pinned, withParents, who, 'is pinned in the agent. Unpin it first.');
    this.checkMark(saved, withParents, who, 'is saved in a project list. Take it off the list first.');
    if (fault) throw fault;
  }

  private checkMark(marked: SessionIds, ids: string[], who: string, rest: string): void {
    const id = ids.find((candidate) => marked.has(candidate));
    if (id !== undefined) throw new Refusal('kept', id === ids[0] ? `${who} ${rest}` : `${who} is a subagent of ${id}, which ${rest}`);
  }
}
