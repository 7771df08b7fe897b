import type { UseCheck } from '../../agents/agent.ts';
import { sum } from '../../model/collections.ts';
import { familyOf } from '../../model/family.ts';
import { count, formatBytes } from '../../model/format.ts';
import { type Inventory, type Session, sessionsByKey } from '../../model/inventory.ts';
import { changedMeanwhile, Refusal } from '../../model/refusal.ts';
import { useCheck } from '../../scanner/use.ts';
import { ifPresent, storedFile } from '../../system/files.ts';
import { type Bench, type Draft, type Run, subjectOf } from '../job.ts';
import { checkSupported } from '../plan-rewrite.ts';
import { Protection } from '../protection.ts';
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

async function checkUnprotected(group: Group, protection: Protection): Promise<void> {
  for (const session of group) await protection.check(session, session === group[0] ? 'It' : `Its subagent ${session.id}`);
}

/** A subagent is in use for as long as its parent is. */
function checkUnused(group: Group, inventory: Inventory, whyInUse: UseCheck): void {
  const reason = [...familyOf(inventory).withAncestors(group[0]), ...group.slice(1)].map(whyInUse).find(Boolean);
  if (reason) throw new Refusal('in-use', reason);
}

/** The group as it is now, which must be what the user confirmed. */
async function recheck({ host }: Bench, group: Group, run: Run): Promise<void> {
  const inventory = await run.inventory();
  const root = sessionsByKey(inventory).get(group[0].key);
  const now = root ? familyOf(inventory).withDescendants(root) : [];
  const filesOf = (sessions: Session[]): string => sessions.flatMap((session) => session.transcripts.map((file) => file.path)).sort().join('\n');
  const isUnchanged = group.flatMap((session) => session.transcripts).every((file) => ifPresent(() => storedFile(file.path).stamp) === file.stamp);
  if (filesOf(now) !== filesOf(group) || !isUnchanged) throw changedMeanwhile();
  checkUnused(now, inventory, useCheck({ host, inventory, activity: run.activity }));
}

export async function planDelete(bench: Bench, draft: Draft, sessions: Session[]): Promise<void> {
  const protection = new Protection(bench);
  const family = familyOf(bench.inventory);
  const chosen = new Set(sessions);
  const [codex, files] = [new CodexDeletion(bench), new FileDeletion(bench, draft)];
  const deletionOf = ([root]: Group): Deletion => (root.agent === 'codex' ? codex : files);
  const whyInUse = useCheck(bench);
  const topmost = sessions.filter((session) => !family.withAncestors(session).some((parent) => parent !== session && chosen.has(parent)));
  // Ids of Codex sort by time, so this puts forks before their bases.
  let groups = topmost.sort((a, b) => (a.id < b.id ? 1 : -1)).map((session) => family.withDescendants(session));
  const going = new Set(groups.flat());
  const checked = new Map<Group, Awaited<ReturnType<Deletion['check']>>>();
  // A group that stays can keep another from going, so go round until none drops out.
  for (let size = NaN; size !== groups.length; groups = groups.filter((group) => checked.has(group))) {
    size = groups.length;
    checked.clear();
    for (const group of groups) {
      await bench.pace.step();
      try {
        checkSupported('delete', group[0]);
        await checkUnprotected(group, protection);
        checkUnused(group, bench.inventory, whyInUse);
        checked.set(group, await deletionOf(group).check(group, going));
      } catch (error) {
        bench.pace.signal?.throwIfAborted();
        for (const session of group) going.delete(session);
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
        await recheck(bench, group, run);
        await checkUnprotected(group, protection);
        await deletionOf(group).run(group, run);
      },
    });
  }
  const subagents = sum(checked.keys(), (group) => group.length - 1);
  if (checked.size > 0) draft.notes.add(`This cannot be undone. ${count(checked.size, 'session')}${subagents > 0 ? ` and ${count(subagents, 'subagent')}` : ''} will be gone for good.`);
}
