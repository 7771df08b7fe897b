import path from 'node:path';
import { ownLockFile } from '../../actions/turn.ts';
import { foldersOfHomes } from '../../agents/codex/homes.ts';
import { DAY, HOUR, MINUTE } from '../../model/collections.ts';
import type { ActionRequest, HistoryEntry, Plan, Report, Task } from '../../model/plan.ts';
import type { Deferrable } from '../../model/views.ts';
import { tryLock } from '../../system/lock.ts';
import { changeSettings, readSettings } from '../../system/settings.ts';
import { StateList } from '../../system/state-list.ts';
import type { Engine } from '../engine.ts';
import { CareConsent, reclaimRulesOf, type ReclaimRules } from './care-consent.ts';
import { isIdle, type Monitor } from './monitor.ts';
import { Watcher } from './watcher.ts';

const AFTER_START_MS = 10_000;
const AFTER_LIST_CHANGE_MS = 2000;
/** How often we look again while something waits, or is in use only by the clock. */
const PATIENCE_MS = 20_000;
/** Where our marks do not show who has a file open, a plan has to ask the system, which is costly. */
const ASK_EVERY_MS = MINUTE;
const SHRINK_EVERY_MS = 7 * DAY;
const SHRINK_FROM_BYTES = 100e6;

type Waiting = Deferrable['items'][number] & { time: number };

export interface CareEvents {
  onReport(report: Report, by: HistoryEntry['by']): void;
  onError(error: unknown): void;
  onChange(): void;
}

/** What runs unattended, in one window only: confirmed actions that wait for an agent, and automatic care once it is on. */
export class Care {
  private readonly engine: Engine;
  private readonly monitor: Monitor;
  private readonly events: CareEvents;
  private readonly waiting: StateList<Waiting>;
  private readonly shrinks: StateList<{ time: number }>;
  private readonly listWatcher = new Watcher((folder, name) => this.onListFolderChange(folder, name));
  private duty: Disposable | undefined;
  private work: Promise<unknown> = Promise.resolve();
  private patience: NodeJS.Timeout | undefined;
  private reclaimTimer: NodeJS.Timeout | undefined;
  private readonly consent: CareConsent;
  private wasOn = false;
  private lastAsked = 0;
  private lastFree = '';

  constructor(engine: Engine, monitor: Monitor, events: CareEvents) {
    this.engine = engine;
    this.monitor = monitor;
    this.events = events;
    this.consent = new CareConsent(engine.host);
    this.waiting = new StateList(engine.host, 'waiting');
    this.shrinks = new StateList(engine.host, 'weekly-shrink');
    setInterval(() => this.inTurn(() => this.shrinkIfDue()), HOUR);
  }

  /** Called whenever the catalog or the settings may have changed. */
  update(): void {
    const { catalog, settings } = this.monitor;
    catalog.waiting = new Set(this.waiting.read().map(({ session }) => session));
    if (catalog.waiting.size + catalog.inUse.size > 0) this.patience ??= setTimeout(() => this.lookAgain(), catalog.waiting.size > 0 ? PATIENCE_MS / 4 : PATIENCE_MS);
    const isOn = settings.automaticCare === true;
    this.listWatcher.watch(new Map(isOn ? this.projectLists().map((list) => [path.dirname(list), path.dirname(list)]) : []));
    if (isOn && !this.wasOn) this.careSoon(AFTER_START_MS);
    // Whoever turns it on again is shown its plan again.
    if (this.wasOn && settings.automaticCare === false) this.consent.withdraw();
    this.wasOn = isOn;
  }

  /** What care would do if it ran now, and the rules that this rests on. */
  async preview(task: Task): Promise<{ plan: Plan; rules: ReclaimRules }> {
    await this.monitor.refresh();
    const rules = reclaimRulesOf(readSettings(this.engine.host));
    const reclaim: ActionRequest[] = this.monitor.overview().retention ? [{ action: 'reclaim', keepDays: rules.days }] : [];
    return { plan: await this.engine.plan([...reclaim, ...this.shrinkRequests()], task), rules };
  }

  /** For when a person has seen the preview of these rules, and agreed. */
  turnOn(rules: ReclaimRules): void {
    changeSettings(this.engine.host, { automaticCare: true });
    this.consent.give(rules);
    this.careSoon(AFTER_START_MS);
  }

  defer(items: Deferrable['items']): void {
    this.stopWaiting(items.map(({ session }) => session));
    this.waiting.write([...this.waiting.read(), ...items.map((item) => ({ ...item, time: Date.now() }))]);
    this.events.onChange();
  }

  stopWaiting(sessions: string[]): void {
    this.waiting.write(this.waiting.read().filter(({ session }) => !sessions.includes(session)));
    this.events.onChange();
  }

  private projectLists(): string[] {
    return foldersOfHomes(this.engine.host, this.monitor.settings).flatMap(({ projectList }) => projectList ?? []);
  }

  private onListFolderChange(folder: string, name: string | null): void {
    if (name === null || this.projectLists().includes(path.join(folder, name))) this.careSoon(AFTER_LIST_CHANGE_MS);
  }

  private careSoon(delay: number): void {
    clearTimeout(this.reclaimTimer);
    this.reclaimTimer = setTimeout(() => this.inTurn(() => this.reclaim().then(() => this.shrinkIfDue())), delay);
  }

  private lookAgain(): void {
    const { catalog } = this.monitor;
    const before = [...catalog.inUse].join();
    this.monitor.markUse();
    const free = [...catalog.waiting].filter((key) => !catalog.inUse.has(key)).join();
    if ((free !== '' && free !== this.lastFree) || (catalog.waiting.size > 0 && Date.now() - this.lastAsked > ASK_EVERY_MS)) {
      this.lastAsked = Date.now();
      this.inTurn(() => this.runWaiting());
    }
    this.lastFree = free;
    void this.work.then(() => {
      this.patience = undefined;
      if (before === [...catalog.inUse].join()) this.update();
      else this.events.onChange();
    });
  }

  /** The window that first has something to do keeps the duty until it closes. */
  private inTurn(work: () => Promise<void>): void {
    const isOnDuty = (): boolean => Boolean((this.duty ??= tryLock(ownLockFile(this.engine.host, 'care'))));
    const isNeeded = (): boolean => this.monitor.settings.automaticCare === true || this.monitor.catalog.waiting.size > 0;
    this.work = this.work.then(() => (isNeeded() && isOnDuty() ? work() : undefined)).catch((error) => this.events.onError(error));
  }

  private async apply(plan: Plan, by: HistoryEntry['by']): Promise<Report> {
    const run = (): Promise<Report> => this.engine.apply([{ plan: plan.id }], by);
    const report = await (plan.items.length > 0 ? this.monitor.whilePaused(run) : run());
    this.events.onReport(report, by);
    return report;
  }

  private async runWaiting(): Promise<void> {
    const waiting = this.waiting.read();
    await this.monitor.refresh(waiting.flatMap(({ session }) => this.monitor.catalog.session(session)?.store ?? []));
    const byAction = Map.groupBy(waiting, ({ action }) => action);
    const plan = await this.engine.plan(Array.from(byAction, ([action, items]) => ({ action, sessions: items.map(({ session }) => session), alone: true })));
    const { leftAlone } = plan.items.length > 0 ? await this.apply(plan, 'when closed') : plan;
    const stillHeld = new Set(leftAlone.filter(({ code }) => code === 'in-use' || code === 'changed').map(({ session }) => session));
    this.stopWaiting(waiting.map(({ session }) => session).filter((session) => !stillHeld.has(session)));
  }

  private async reclaim(): Promise<void> {
    await this.monitor.refresh();
    const { settings } = this.monitor;
    const keepDays = settings.automaticCare && this.monitor.overview().retention ? this.consent.daysFor(settings) : undefined;
    if (keepDays !== undefined) await this.apply(await this.engine.plan([{ action: 'reclaim', keepDays }]), 'automatic care');
  }

  private async shrinkIfDue(): Promise<void> {
    if (!this.monitor.settings.automaticCare || Date.now() - (this.shrinks.read()[0]?.time ?? 0) < SHRINK_EVERY_MS) return;
    this.shrinks.write([{ time: Date.now() }]);
    await this.monitor.refresh();
    await this.apply(await this.engine.plan(this.shrinkRequests()), 'automatic care');
  }

  /** Optimize is never used on Codex here, since it has a limit that a person should have read. */
  private shrinkRequests(): ActionRequest[] {
    const { inventory, freeDisk = 0 } = this.monitor.catalog;
    const idle = inventory.sessions.filter((session) => session.bytes > SHRINK_FROM_BYTES && session.transcripts.length > 0 && isIdle(session));
    return [
      { action: 'compress', sessions: idle.filter(({ agent, bytes, compressed }) => agent === 'codex' && !compressed && bytes < freeDisk).map(({ key }) => key) },
      { action: 'optimize', sessions: idle.filter(({ agent }) => agent !== 'codex').map(({ key }) => key) },
    ];
  }
}
