import { planRequest } from '../actions/registry.ts';
import { PlanBuilder, type Planning } from '../actions/shared/job.ts';
import { loadFingerprints } from '../jsonl/fingerprint.ts';
import type { Action } from '../model/actions.ts';
import { sum } from '../model/collections.ts';
import { reasonOf } from '../model/errors.ts';
import type { Inventory, Problem, Session } from '../model/inventory.ts';
import type { ActionRequest, Confirmed, HistoryEntry, Plan, Report, Task } from '../model/plan.ts';
import { type AnalyzeOptions, Analyzer } from '../scanner/analyzer.ts';
import { type ScanOptions, scanStores } from '../scanner/inventory.ts';
import type { Analyses } from '../scanner/packed.ts';
import { FileCaches } from '../system/cache.ts';
import type { Host } from '../system/host.ts';
import { markOwnProcess } from '../system/open-files.ts';
import { ProgressMeter } from '../system/progress-meter.ts';
import { applyPlans } from './apply.ts';
import { newContext } from './context.ts';
import { recordRun, recordTotal } from './history.ts';
import { recoverIfNeeded, repairStore } from './recover.ts';

/** Plans that were never confirmed are forgotten beyond this many. */
const MOST_OPEN_PLANS = 16;

/** Scan, analyse, plan and apply: the one path that the editor and the CLI share. */
export class Engine {
  readonly host: Host;
  inventory: Inventory = { stores: [], sessions: [], problems: [] };
  private readonly caches: FileCaches;
  private readonly analyzer: Analyzer;
  private readonly openPlans = new Map<number, { builder: PlanBuilder; actions: Action[] }>();
  private lastPlanId = 0;

  constructor(host: Host) {
    this.host = host;
    markOwnProcess();
    void loadFingerprints(); // On another thread, while we look for the stores.
    this.caches = new FileCaches(host);
    this.analyzer = new Analyzer(host, this.caches);
  }

  /** Finishes what an interrupted action left. Resolves to what is still unfinished. */
  recover(): Promise<string[]> {
    return recoverIfNeeded(newContext(this.host, this.caches)).catch((error) => [
      `An interrupted change is not finished yet: ${reasonOf(error)}`,
    ]);
  }

  async scan(options?: ScanOptions): Promise<Inventory> {
    this.inventory = await scanStores(this.host, options);
    await this.repairWhatWasFound(options?.signal);
    if (this.inventory.stores.length > 0) {
      recordTotal(
        this.host,
        sum(this.inventory.stores, (store) => store.bytes),
      );
    }
    return this.inventory;
  }

  private async repairWhatWasFound(signal: AbortSignal | undefined): Promise<void> {
    const damaged = this.inventory.stores.filter((store) => store.needsRepair.length > 0);
    if (damaged.length === 0) return;
    const problems: Problem[] = [];
    for (const store of damaged) {
      for (const reason of await repairStore(store, this.planning())) {
        problems.push({ path: store.root, reason });
      }
    }
    this.inventory = await scanStores(this.host, {
      signal,
      earlier: { inventory: this.inventory, isCurrent: (store) => !damaged.includes(store) },
    });
    this.inventory.problems.push(...problems);
  }

  analyze(sessions: Session[], options?: AnalyzeOptions): Promise<Analyses> {
    return this.analyzer.analyze(this.inventory, sessions, options);
  }

  /** For the stores as the last scan found them. */
  planning(task: Task = {}, isForecast = false): Planning {
    const { host, caches, inventory, analyzer } = this;
    const context = newContext(host, caches, {
      inventory,
      isForecast,
      meter: new ProgressMeter(task.signal),
    });
    return {
      ...context,
      analyze: (sessions, trim) =>
        analyzer.analyze(inventory, sessions, { ...task, trim, isForPlan: true }),
    };
  }

  async plan(requests: ActionRequest[], task?: Task): Promise<Plan> {
    const builder = new PlanBuilder();
    const planning = this.planning(task);
    for (const request of requests) await planRequest(request, planning, builder);
    this.openPlans.set(++this.lastPlanId, {
      builder,
      actions: requests.map((request) => request.action),
    });
    this.openPlans.delete(this.lastPlanId - MOST_OPEN_PLANS);
    return builder.toPlan(this.lastPlanId);
  }

  /** A plan that is not applied yet. */
  openPlan(id: number): Plan | undefined {
    return this.openPlans.get(id)?.builder.toPlan(id);
  }

  /** A plan runs only once. */
  async apply(confirmed: Confirmed[], by: HistoryEntry['by'], task: Task = {}): Promise<Report> {
    const plans = confirmed.map(({ plan, without }) => {
      const known = this.openPlans.get(plan);
      if (!known) throw new Error('That plan is out of date. Start the action again.');
      this.openPlans.delete(plan);
      const skipped = new Set(without);
      return { ...known, jobs: known.builder.jobs.filter((_, i) => !skipped.has(i)) };
    });
    const outcome = await applyPlans(
      this.host,
      this.caches,
      plans.map(({ builder }) => builder),
      plans.flatMap(({ jobs }) => jobs),
      task,
    );
    const report = { ...outcome, actions: [...new Set(plans.flatMap(({ actions }) => actions))] };
    recordRun(this.host, by, report);
    return report;
  }
}
