import { Pace } from '../jsonl/pace.ts';
import { once, sum } from '../model/collections.ts';
import { formatBytes } from '../model/format.ts';
import { type Action, ACTION_NAMES, type Report, type Task } from '../model/plan.ts';
import { errorCode, reasonOf } from '../model/refusal.ts';
import { scanStores } from '../scanner/inventory.ts';
import { Activity } from '../system/activity.ts';
import { attempt, freeBytes } from '../system/files.ts';
import type { Host } from '../system/host.ts';
import { spaceFreed } from './freeing.ts';
import { Draft, type Job, type Run } from './job.ts';
import { recover } from './recover.ts';
import { PendingRewrites } from './rewrite/pending.ts';
import { isAmple } from './room.ts';
import { takeTurn } from './turn.ts';

const REMOVALS: Action[] = ['delete', 'clean', 'reclaim'];

function inTurn(jobs: Job[]): Job[] {
  // Of several jobs on one file each comes in a round of its own. Compress renames the file, and so comes last.
  const rounds = new Map<Job, number>();
  for (const onOneFile of Map.groupBy(jobs, (job) => job.item.path).values()) {
    onOneFile.sort((a, b) => Number(a.item.action === 'compress') - Number(b.item.action === 'compress')).forEach((job, round) => rounds.set(job, round));
  }
  // What small jobs free makes room for the large ones. With room for all, they run while the system frees a large one's old file.
  const room = sum(jobs, (job) => job.room);
  const allFit = new Set(jobs.map((job) => job.item.store)).values().every((store) => attempt(() => isAmple(store, room)));
  const bySize = (a: Job, b: Job): number => (allFit && a.room > 0 && b.room > 0 ? b.effort - a.effort : a.room - b.room);
  return jobs.toSorted((a, b) => rounds.get(a)! - rounds.get(b)! || bySize(a, b));
}

/** How a job ended. */
interface Result {
  job: Job;
  outcome: Run['outcome'];
  error?: unknown;
  wasCancelled?: boolean;
}

async function runJobs(host: Host, jobs: Job[], notes: Set<string>, { signal, onProgress }: Task): Promise<Result[]> {
  const activity = new Activity();
  const pending = new PendingRewrites(host, activity, notes);
  const kept: AsyncDisposable[] = [];
  const keep: Run['keep'] = (resource) => (kept.push(resource), resource);
  const shared = { notes, activity, pending, keep, rewritten: new Set<string>(), inventory: once(() => scanStores(host, { signal })) };
  const total = sum(jobs, (job) => job.effort + 1);
  const results: Result[] = [];
  let passed = 0;
  for (const job of inTurn(jobs)) {
    const { action, title, store } = job.item;
    const result: Result = { job, outcome: { freedBytes: 0 } };
    results.push(result);
    let bytes = 0;
    const show = (count: number): void => onProgress?.({ label: `${ACTION_NAMES[action]}: ${title}`, fraction: (passed + Math.min(job.effort, (bytes += count))) / total });
    const run: Run = { ...shared, pace: new Pace(signal, show), outcome: result.outcome, refuseAfterAll: (refusal) => (result.error = refusal) };
    try {
      show(0);
      await run.pace.pause();
      await pending.finishIfDue(store, job.room);
      await job.run(run);
    } catch (error) {
      result.error = error;
      result.wasCancelled = signal?.aborted;
      if (result.wasCancelled) break;
    }
    passed += job.effort + 1;
  }
  await pending.finish();
  for (const resource of kept) await resource[Symbol.asyncDispose]();
  return results;
}

function reportOf(results: Result[]): Omit<Report, 'actions' | 'notes'> {
  const declined = new Draft();
  const done: Report['done'] = [];
  for (const { job, outcome, error, wasCancelled } of results) {
    const { action, path, title, session, store, bytes } = job.item;
    const subject = { action, path, title, session, store };
    const cause = wasCancelled ? 'It was cancelled.' : reasonOf(error);
    if (error === undefined) done.push({ ...subject, ...outcome });
    // Something was changed, so it was not left alone.
    else if (outcome.freedBytes > 0) declined.failed.push({ ...subject, reason: `It is done only in part, which freed ${formatBytes(outcome.freedBytes)}. ${cause}` });
    else if (!wasCancelled) declined.decline(subject, error, bytes);
  }
  const { leftAlone, failed } = declined;
  return { freedBytes: sum(results, ({ outcome }) => outcome.freedBytes), done, leftAlone, failed, cancelled: results.some((result) => result.wasCancelled) };
}

/** Runs confirmed jobs. One that fails or is refused never stops the others. */
export async function applyDraft(host: Host, drafts: Draft[], jobs: Job[], task: Task): Promise<Omit<Report, 'actions'>> {
  const notes = new Set(drafts.flatMap((draft) => [...draft.afterwards]));
  let results: Result[] = [];
  let freeDisk: Report['freeDisk'];
  if (jobs.length > 0) {
    using turn = await takeTurn(host, task).catch((error) => {
      // On a disk too full for our lock file no one else is at work, and removal is the way out.
      if (errorCode(error) === 'ENOSPC' && jobs.every((job) => REMOVALS.includes(job.item.action))) return undefined;
      throw error;
    });
    if (turn) await recover(host, notes);
    const free = (): number | undefined => attempt(() => freeBytes(jobs[0].item.store));
    const before = free();
    results = await runJobs(host, jobs, notes, task);
    if (turn) await recover(host, notes);
    await spaceFreed();
    const after = free();
    if (before !== undefined && after !== undefined) freeDisk = { before, after };
  }
  const report = reportOf(results);
  const all = [report, ...drafts];
  return { ...report, freeDisk, leftAlone: all.flatMap((part) => part.leftAlone), failed: all.flatMap((part) => part.failed), notes: [...notes] };
}
