import { applyDraft } from '../actions/apply.ts';
import { CodexHomes } from '../actions/codex/home.ts';
import { type Bench, Draft } from '../actions/job.ts';
import { planRequest } from '../actions/plan.ts';
import { recoverIfNeeded, repairForks } from '../actions/recover.ts';
import { loadFingerprints } from '../jsonl/fingerprint.ts';
import { Pace } from '../jsonl/pace.ts';
import { sum } from '../model/collections.ts';
import type { Inventory, Session } from '../model/inventory.ts';
import type { Action, ActionRequest, Confirmed, HistoryEntry, Plan, Report, Task } from '../model/plan.ts';
import { reasonOf } from '../model/refusal.ts';
import { type AnalyzeOptions, Analyzer } from '../scanner/analyzer.ts';
import { type ScanOptions, scanStores } from '../scanner/inventory.ts';
import type { Analyses } from '../scanner/packed.ts';
import { Activity } from '../system/activity.ts';
import type { Host } from '../system/host.ts';
import { markOwnProcess } from '../system/open-files.ts';
import { recordRun, recordTotal } from './history.ts';

/** Plans that were never confirmed are forgotten beyond this many. */
const MOST_OPEN_PLANS = 16;

/** Scan, analyse, plan and apply: the one path that the editor and the CLI share. */
export class Engine {
  readonly host: Host;
  inventory: Inventory = { stores: [], sessions: [], problems: [] };
  private readonly analyzer: Analyzer;
  private readonly drafts = new Map<number, { draft: Draft; actions: Action[] }>();
  private lastPlanId = 0;

  constructor(host: Host) {
    this.host = host;
    markOwnProcess();
    void loadFingerprints(); // On another thread, while we look for the stores.
    this.analyzer = new Analyzer(host);
  }

  /** Finishes what an interrupted action left. Resolves to what is still unfinished. */
  recover(): Promise<string[]> {
    return recoverIfNeeded(this.host).catch((error) => [`An interrupted change is not finished yet: ${reasonOf(error)}`]);
  }

  async scan(options?: ScanOptions): Promise<Inventory> {
    this.inventory = await scanStores(this.host, options);
    await this.repairWhatWasFound(options?.signal);
    if (this.inventory.stores.length > 0) recordTotal(this.host, sum(this.inventory.stores, (store) => store.bytes));
    return this.inventory;
  }

  private async repairWhatWasFound(signal: AbortSignal | undefined): Promise<void> {
    const roots = this.inventory.stores.filter((store) => store.needsRepair.length > 0).map((store) => store.root);
    if (roots.length === 0) return;
    const unrepaired = await repairForks(this.bench().codexHomes, roots).catch((error) => [`A fork in ${roots[0]} cannot open until we have repaired it: ${reasonOf(error)}`]);
    this.inventory = await scanStores(this.host, { signal, earlier: { inventory: this.inventory, isCurrent: ({ root }) => !roots.includes(root) } });
    this.inventory.problems.push(...unrepaired.map((reason) => ({ path: roots[0], reason })));
  }

  analyze(sessions: Session[], options?: AnalyzeOptions): Promise<Analyses> {
    return this.analyzer.analyze(this.inventory, sessions, options);
  }

  /** For the stores as the last scan found them. */
  bench(task: Task = {}): Bench {
    const { host, inventory, analyzer } = this;
    const pace = new Pace(task.signal);
    return {
      host,
      inventory,
      pace,
      activity: new Activity(),
      codexHomes: new CodexHomes(host, inventory.stores, (root) => analyzer.cache('heads', root).remember),
      analyze: (sessions, trim) => analyzer.analyze(inventory, sessions, { ...task, trim, isForPlan: true }),
    };
  }

  async plan(requests: ActionRequest[], task?: Task): Promise<Plan> {
    const draft = new Draft();
    const bench = this.bench(task);
    for (const request of requests) await planRequest(bench, draft, request);
    this.drafts.set(++this.lastPlanId, { draft, actions: requests.map((request) => request.action) });
    this.drafts.delete(this.lastPlanId - MOST_OPEN_PLANS);
    return draft.toPlan(this.lastPlanId);
  }

  /** A plan that is not applied yet. */
  openPlan(id: number): Plan | undefined {
    return this.drafts.get(id)?.draft.toPlan(id);
  }

  /** A plan runs only once. */
  async apply(confirmed: Confirmed[], by: HistoryEntry['by'], task: Task = {}): Promise<Report> {
    const plans = confirmed.map(({ plan, without }) => {
      const known = this.drafts.get(plan);
      if (!known) throw new Error('That plan is out of date. Start the action again.');
      this.drafts.delete(plan);
      const skipped = new Set(without);
      return { ...known, jobs: known.draft.jobs.filter((_, i) => !skipped.has(i)) };
    });
    const outcome = await applyDraft(this.host, plans.map(({ draft }) => draft), plans.flatMap(({ jobs }) => jobs), task);
    const report = { ...outcome, actions: [...new Set(plans.flatMap(({ actions }) => actions))] };
    recordRun(this.host, by, report);
    return report;
  }
}
