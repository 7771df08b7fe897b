import { getOrAdd, reachable } from './collections.ts';
import type { Session } from './inventory.ts';

type Member = Pick<Session, 'store' | 'id' | 'parentId'>;

/** Who spawned whom. A session whose parent is gone, or that closes a cycle, is a root. */
export class Family<T extends Member> {
  readonly roots: T[] = [];
  private readonly parents = new Map<T, T>();
  private readonly childLists = new Map<T, T[]>();

  constructor(sessions: readonly T[]) {
    const byId = new Map<string, Map<string, T>>();
    for (const session of sessions) getOrAdd(byId, session.store, () => new Map<string, T>()).set(session.id, session);
    for (const session of sessions) {
      const parent = session.parentId === null ? undefined : byId.get(session.store)?.get(session.parentId);
      if (parent && this.rootOf(parent) !== session) {
        this.parents.set(session, parent);
        getOrAdd(this.childLists, parent, () => []).push(session);
      } else this.roots.push(session);
    }
  }

  parent(session: T): T | undefined {
    return this.parents.get(session);
  }

  children(session: T): T[] {
    return this.childLists.get(session) ?? [];
  }

  /** The session itself comes first, and every parent before its children. */
  withDescendants(session: T): T[] {
    return this.childLists.has(session) ? [...reachable([session], (member) => this.childLists.get(member))] : [session];
  }

  rootOf(session: T): T {
    let root = session;
    for (let parent = this.parents.get(root); parent; parent = this.parents.get(root)) root = parent;
    return root;
  }
}
