import fs from 'node:fs';
import { actionsOf } from '../../actions/registry.ts';
import { withSubagentFiles } from '../../actions/shared/sessions.ts';
import type { SessionAction } from '../../model/actions.ts';
import type { TrimChoice, TrimOptions } from '../../model/analysis.ts';
import { sum } from '../../model/collections.ts';
import { reasonOf } from '../../model/errors.ts';
import type { Session, Store } from '../../model/inventory.ts';
import type { Focus, GroupId, Overview } from '../../model/overview.ts';
import type { ActionRequest, Confirmed, HistoryEntry, Progress, Task } from '../../model/plan.ts';
import type { SettingKey } from '../../model/settings.ts';
import type * as View from '../../model/views.ts';
import { changeSettings, readSettings, settingsFile } from '../../settings/settings-file.ts';
import type { Host } from '../../system/host.ts';
import { ProgressMeter } from '../../system/progress-meter.ts';
import { planText } from '../../text/action-text.ts';
import { ownCleanups } from '../agents.ts';
import { Engine } from '../engine.ts';
import { readHistory } from '../history.ts';
import type { ReclaimRules } from './care-consent.ts';
import { Care } from './care.ts';
import { Gallery } from './gallery.ts';
import { withoutMarks } from './keep-marks.ts';
import { Monitor } from './monitor.ts';
import { planView, reportView } from './outcomes.ts';
import { groupRequests } from './suggestions.ts';
import { matchingSessions, sessionDetail, tablePage } from './table.ts';
import { TreeBrowser } from './tree.ts';

/** What the engine tells the editor unasked. */
export interface EditorEvents {
  changed(overview: Overview): void;
  progress(task: number, progress: Progress): void;
  ranUnattended(report: View.ReportView, by: HistoryEntry['by']): void;
  log(message: string): void;
}

const PROGRESS_MS = 100;
const PICKABLE = 500;

/** What the editor can ask of the engine. Calls that take long get a task number, by which they report and can be cancelled. */
export class EditorService {
  private readonly engine: Engine;
  private readonly editor: EditorEvents;
  private readonly monitor: Monitor;
  private readonly care: Care;
  private readonly gallery = new Gallery();
  private readonly tasks = new Map<number, AbortController>();

  constructor(host: Host, editor: EditorEvents) {
    this.engine = new Engine(host);
    this.editor = editor;
    const onChange = (): void => {
      this.care.update();
      editor.changed(this.monitor.overview());
    };
    this.monitor = new Monitor(this.engine, onChange);
    this.care = new Care(this.engine, this.monitor, {
      onChange,
      onReport: (report, by) => editor.ranUnattended(reportView(this.monitor.catalog, report), by),
      onError: (error) => editor.log(`Unattended work stopped: ${reasonOf(error)}`),
    });
  }

  refresh(): Promise<void> {
    return this.monitor.refresh();
  }

  overview(focus: Focus): Overview {
    return this.monitor.overview(focus);
  }

  stores(): Store[] {
    return this.monitor.catalog.inventory.stores;
  }

  ownCleanups(): View.OwnCleanupView[] {
    return ownCleanups(this.monitor.catalog.inventory);
  }

  tree(query: View.TreeQuery): View.TreeEntry[] {
    return new TreeBrowser(this.monitor.catalog, query, this.engine.host.home).children();
  }

  table(query: View.TableQuery): View.TablePage {
    return tablePage(this.monitor.catalog, query);
  }

  /** Of all that match, not just one page. */
  keys(query: View.TableQuery): string[] {
    return matchingSessions(this.monitor.catalog, query).map(({ key }) => key);
  }

  /** The largest sessions that an action may apply to. */
  candidates(action?: SessionAction): View.SessionRow[] {
    const { catalog } = this.monitor;
    const mayHaveUndo = ({ key, compressed }: Session): boolean =>
      compressed || catalog.analyses.get(key)?.references !== 0;
    const applies = (session: Session): boolean =>
      !action ||
      (actionsOf(session).includes(action) && (action !== 'undo' || mayHaveUndo(session)));
    return catalog.inventory.sessions
      .filter(applies)
      .slice(0, PICKABLE)
      .map((session) => catalog.row(session));
  }

  async detail(key: string): Promise<View.SessionDetail | undefined> {
    const session = this.monitor.catalog.session(key);
    if (!session) return undefined;
    const analysis =
      this.monitor.catalog.analyses.get(session.key) ??
      (await this.engine.analyze([session])).get(session.key);
    if (analysis && this.monitor.catalog.session(session.key)) {
      this.monitor.catalog.analyses.set(session.key, analysis);
    }
    return sessionDetail(this.monitor.catalog, session);
  }

  picture(key: string, fingerprint: number): Promise<Uint8Array | undefined> {
    return this.gallery.read(this.sessions([key])[0], fingerprint);
  }

  savePictures(task: number, keys: string[], folder: string): Promise<number> {
    return this.asTask(task, ({ signal }) =>
      this.gallery.save(this.withSubagentFiles(keys), folder, new ProgressMeter(signal)),
    );
  }

  trimSavings(
    task: number,
    keys: string[],
    trim: TrimOptions,
  ): Promise<Record<TrimChoice, number>> {
    return this.asTask(task, async (running) => {
      const analyses = [
        ...(await this.engine.analyze(this.withSubagentFiles(keys), { ...running, trim })).values(),
      ];
      return Object.fromEntries(
        trim.choices.map((choice) => [
          choice,
          sum(analyses, ({ savings }) => savings.trim[choice] ?? 0),
        ]),
      ) as Record<TrimChoice, number>;
    });
  }

  plan(task: number, requests: ActionRequest[]): Promise<View.PlanView> {
    return this.asTask(task, async (running) => {
      const isOnSessions = requests.every((request) => 'sessions' in request);
      await this.monitor.refresh(
        isOnSessions
          ? requests.flatMap((request) => this.sessions(request.sessions).map(({ store }) => store))
          : undefined,
      );
      return planView(this.monitor.catalog, await this.engine.plan(requests, running));
    });
  }

  planText(id: number): string {
    const plan = this.engine.openPlan(id);
    return plan ? planText(plan) : 'This plan is no longer open.';
  }

  /** A plan for each group of Free up space. One that cannot be planned says why. */
  async suggest(): Promise<View.Suggestion[]> {
    await this.monitor.refresh([]);
    const suggestions: View.Suggestion[] = [];
    for (const [group, requests] of Object.entries(groupRequests(this.monitor.catalog)) as [
      GroupId,
      ActionRequest[],
    ][]) {
      const plan = await this.engine
        .plan(requests)
        .catch(async (error) => ({ ...(await this.engine.plan([])), notes: [reasonOf(error)] }));
      suggestions.push({ group, plan: planView(this.monitor.catalog, plan) });
    }
    return suggestions;
  }

  apply(task: number, confirmed: Confirmed[]): Promise<View.ReportView> {
    return this.asTask(task, async (running) =>
      reportView(
        this.monitor.catalog,
        await this.monitor.whilePaused(() => this.engine.apply(confirmed, 'editor', running)),
      ),
    );
  }

  cancel(task: number): void {
    this.tasks.get(task)?.abort();
  }

  defer(items: View.Deferrable['items']): void {
    this.care.defer(items);
  }

  stopWaiting(keys: string[]): void {
    this.care.stopWaiting(keys);
  }

  previewCare(task: number): Promise<{ plan: View.PlanView; rules: ReclaimRules }> {
    return this.asTask(task, async (running) => {
      const { plan, rules } = await this.care.preview(running);
      return { plan: planView(this.monitor.catalog, plan), rules };
    });
  }

  turnOnCare(rules: ReclaimRules): Promise<void> {
    this.care.turnOn(rules);
    return this.monitor.refresh();
  }

  keep(keys: string[], isKept: boolean): Promise<void> {
    const { keptSessions } = readSettings(this.engine.host);
    const sessions = this.sessions(keys);
    if (isKept) {
      return this.changeSettings({
        keptSessions: [...new Set([...keptSessions, ...sessions.map(({ id }) => id)])],
      });
    }
    return this.changeSettings({
      keptSessions: withoutMarks(keptSessions, sessions, this.monitor.catalog.inventory),
    });
  }

  changeSettings(changes: Partial<Record<SettingKey, unknown>>): Promise<void> {
    changeSettings(this.engine.host, changes);
    return this.monitor.refresh();
  }

  /** Makes it if need be, so that it can be opened. */
  settingsFile(): string {
    const { host } = this.engine;
    if (!fs.existsSync(settingsFile(host))) {
      changeSettings(host, { codexDataRetentionDays: readSettings(host).codexDataRetentionDays });
    }
    return settingsFile(host);
  }

  history(): HistoryEntry[] {
    return readHistory(this.engine.host);
  }

  private sessions(keys: string[]): Session[] {
    return keys.flatMap((key) => this.monitor.catalog.session(key) ?? []);
  }

  private withSubagentFiles(keys: string[]): Session[] {
    return withSubagentFiles(this.monitor.catalog.inventory, this.sessions(keys)).filter(
      (session) => session.transcripts.length > 0,
    );
  }

  private async asTask<T>(id: number, work: (task: Task) => Promise<T>): Promise<T> {
    const controller = new AbortController();
    let reported = 0;
    const onProgress = (progress: Progress): void => {
      if (Date.now() - reported < PROGRESS_MS) return;
      reported = Date.now();
      this.editor.progress(id, progress);
    };
    this.tasks.set(id, controller);
    try {
      return await work({ signal: controller.signal, onProgress });
    } finally {
      this.tasks.delete(id);
    }
  }
}
