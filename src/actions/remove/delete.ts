import { sum } from '../../model/collections.ts';
import { Family } from '../../model/family.ts';
import { count, formatBytes } from '../../model/format.ts';
import type { Inventory, Session } from '../../model/inventory.ts';
import { changedMeanwhile, Refusal } from '../../model/refusal.ts';
import { useCheck } from '../../scanner/use.ts';
import { ifPresent, storedFile } from '../../system/files.ts';
import { type Bench, type Draft, type Run, subjectOf } from '../job.ts';
import { checkSupported } from '../plan-rewrite.ts';
import { CodexDeletion } from './delete-codex.ts';
import { FileDeletion } from './delete-files.ts';

/** A chosen session and its subagents, each parent before its children. */
export type Group = Session[];

/** How one agent's sessions go. */
export interface Deletion {
  /** Throws if the group cannot go, given all that `going` holds. Resolves to the paths that go besides its transcripts, and the bytes that stay. */
  check(group: Group, going: Set<Session>): Promise<{ extras: string[]; keptBytes: number }>;
  run(group: Group, run: Run): Promise<void>;
}

function checkFree(group: Group, whyInUse = useCheck()): void {
  for (const session of group) {
    const who = session === group[0] ? 'It' : `Its subagent ${session.id}`;
    if (session.kept) throw new Refusal('kept', `${who} is marked Keep. Take the mark off first.`);
    if (session.pinned) throw new Refusal('kept', `${who} is pinned in the agent. Unpin it first.`);
    const reason = whyInUse(session);
    if (reason) throw new Refusal('in-use', reason);
  }
}

const families = new WeakMap<Inventory, Family<Session>>();

function familyOf(inventory: Inventory): Family<Session> {
  if (!families.has(inventory)) families.set(inventory, new Family(inventory.sessions));
  return families.get(inventory)!;
}

/** The group as it is now, which must be what the user confirmed. */
async function recheck(group: Group, run: Run): Promise<void> {
  const inventory = await run.inventory();
  const root = inventory.sessions.find((session) => session.key === group[0].key);
  const now = root ? familyOf(inventory).withDescendants(root) : [];
  const keys = new Set(group.map((session) => session.key));
  const isUnchanged = group.flatMap((session) => session.transcripts).every((file) => ifPresent(() => storedFile(file.path).stamp) === file.stamp);
  if (now.length !== group.length || !now.every((session) => keys.has(session.key)) || !isUnchanged) throw changedMeanwhile();
  checkFree(now);
}

export async function planDelete(bench: Bench, draft: Draft, sessions: Session[]): Promise<void> {
  const family = familyOf(bench.inventory);
  const inside = new Set(sessions.flatMap((session) => family.withDescendants(session).slice(1)));
  const [codex, files] = [new CodexDeletion(bench), new FileDeletion(bench, draft)];
  const deletionOf = ([root]: Group): Deletion => (root.agent === 'codex' ? codex : files);
  const whyInUse = useCheck();
  // Ids of Codex sort by time, so this puts forks before their bases.
  const newestFirst = sessions.filter((session) => !inside.has(session)).sort((a, b) => (a.id < b.id ? 1 : -1));
  let groups = newestFirst.map((session) => family.withDescendants(session));
  const checked = new Map<Group, Awaited<ReturnType<Deletion['check']>>>();
  // A group that stays can keep another from going, so go round until none drops out.
  for (let size = NaN; size !== groups.length; groups = groups.filter((group) => checked.has(group))) {
    size = groups.length;
    checked.clear();
    const going = new Set(groups.flat());
    for (const group of groups) {
      try {
        checkSupported('delete', group[0]);
        checkFree(group, whyInUse);
        checked.set(group, await deletionOf(group).check(group, going));
      } catch (error) {
        draft.decline(subjectOf('delete', group[0]), error, sum(group, (session) => session.bytes));
      }
    }
  }
  for (const [group, { extras, keptBytes }] of checked) {
    const subagents = group.slice(1).map((session) => `Subagent ${session.id}: ${session.title} (${formatBytes(session.bytes)})`);
    draft.jobs.push({
      item: { ...subjectOf('delete', group[0]), bytes: sum(group, (session) => session.bytes) - keptBytes, includes: [...subagents, ...extras] },
      room: 0,
      effort: 1 << 20,
      run: async (run) => {
        await recheck(group, run);
        await deletionOf(group).run(group, run);
      },
    });
  }
  const subagents = sum(checked.keys(), (group) => group.length - 1);
  if (checked.size > 0) draft.notes.add(`This cannot be undone. ${count(checked.size, 'session')}${subagents > 0 ? ` and ${count(subagents, 'subagent')}` : ''} will be gone for good.`);
}
