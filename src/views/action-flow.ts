import path from 'node:path';
import * as vscode from 'vscode';
import { ACTIONS, type SessionAction } from '../model/actions.ts';
import { reasonOf } from '../model/errors.ts';
import { count } from '../model/format.ts';
import type { ActionRequest, Confirmed, Progress } from '../model/plan.ts';
import type { Deferrable, Obstacles, PlanView, ReportView } from '../model/views.ts';
import { cliCommand, shellLine } from './cli-command.ts';
import { confirmPlan, reasonLine, SHOW_ALL } from './confirmation.ts';
import type { Documents } from './documents.ts';
import type { Model } from './model.ts';
import { pickOffers, pickTrim } from './pickers.ts';
import { inert } from './safe-text.ts';

const WHEN_CLOSED = 'Do it when the agent closes it';
const SAVE_FIRST = 'Save pictures first…';

/** Buttons by label. One that does not apply is false. */
type Buttons = Record<string, false | (() => unknown)>;

/** Plan, confirm, apply, report, for every action and from every view. */
export class ActionFlow {
  private readonly context: vscode.ExtensionContext;
  private readonly model: Model;
  private readonly documents: Documents;

  constructor(context: vscode.ExtensionContext, model: Model, documents: Documents) {
    this.context = context;
    this.model = model;
    this.documents = documents;
  }

  /** Shows what goes wrong in work that the user asked for. */
  async guarded(work: () => unknown): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (error instanceof vscode.CancellationError) return;
      this.model.log.error(reasonOf(error));
      void vscode.window.showErrorMessage(inert(reasonOf(error)));
    }
  }

  async onSessions(action: SessionAction, sessions: string[]): Promise<void> {
    const trim = action === 'trim' ? await pickTrim(this.model, sessions) : undefined;
    if (action !== 'trim' || trim) await this.run({ action, sessions, trim });
  }

  async clean(paths: string[] | undefined): Promise<void> {
    if (paths?.length) await this.run({ action: 'clean', paths });
  }

  async reclaim(): Promise<void> {
    const retention = this.model.overview?.retention;
    if (retention?.isUnconfirmed) {
      const detail = 'Until you accept it or choose another, nothing is removed for its age.';
      const accepted = await vscode.window.showWarningMessage(
        `A program shortened the retention to ${count(retention.days, 'day')}.`,
        { modal: true, detail },
        'Accept',
      );
      if (!accepted) return;
      await this.model.engine.changeSettings({ codexDataRetentionDays: retention.days });
    }
    const plan = await this.plan({ action: 'reclaim' });
    const picked = plan.offers.length > 0 ? await pickOffers(plan) : [];
    if (picked) await this.run({ action: 'reclaim', picked }, picked.length > 0 ? undefined : plan);
  }

  /** Care is turned on, or given stricter rules, only with its plan in view. */
  async setAutomaticCare(isOn: boolean): Promise<void> {
    const { model } = this;
    if (!isOn) return model.engine.changeSettings({ automaticCare: false });
    const { plan, rules } = await model.task('Planning automatic care', (task) =>
      model.engine.previewCare(task),
    );
    const retention =
      rules.days > 0
        ? `what has been untouched for ${count(rules.days, 'day')}, and orphaned homes`
        : 'orphaned homes';
    const notes = [
      'From now on it works without asking. Each week it shrinks idle sessions over 100 MB.',
      ...(model.overview?.retention
        ? [`In the Codex homes that Reclaim covers, it removes ${retention} for good.`]
        : []),
    ];
    const headline =
      plan.count > 0
        ? 'Turn on automatic care, and let it start with this plan'
        : 'Automatic care has nothing to do yet. Turn it on';
    if (await this.confirm({ ...plan, headline, notes: [...notes, ...plan.notes] }, 'Turn on')) {
      await model.engine.turnOnCare(rules);
    }
  }

  async run(request: ActionRequest, planned?: PlanView): Promise<void> {
    const plan = planned ?? (await this.plan(request));
    const retry = (): Promise<void> => this.run(request);
    // With nothing to confirm, Reclaim still has its report to give.
    if (plan.count === 0 && request.action !== 'reclaim') return this.explain(plan, retry);
    if (
      plan.count > 0 &&
      !(await this.confirm(
        plan,
        ACTIONS[request.action].name,
        request.action === 'remove-media' ? request.sessions : undefined,
      ))
    ) {
      return;
    }
    this.showReport(await this.apply(ACTIONS[request.action].name, [{ plan: plan.id }]), retry);
  }

  async apply(
    title: string,
    confirmed: Confirmed[],
    onProgress?: (progress: Progress) => void,
  ): Promise<ReportView> {
    const report = await this.model.task(
      title,
      (task) => this.model.engine.apply(task, confirmed),
      onProgress,
    );
    this.model.log.info(`${title}\n${report.text}`);
    if (report.changed > 0) this.offerAutomaticCare();
    return report;
  }

  /** Resolves to whether they were saved. */
  async savePictures(sessions: string[]): Promise<boolean> {
    const [folder] =
      (await vscode.window.showOpenDialog({
        canSelectFolders: true,
        canSelectFiles: false,
        openLabel: 'Save here',
        title: 'Save pictures to',
      })) ?? [];
    if (!folder) return false;
    const saved = await this.model.task('Saving pictures', (task) =>
      this.model.engine.savePictures(task, sessions, folder.fsPath),
    );
    void vscode.window.showInformationMessage(
      inert(`Saved ${count(saved, 'picture')} to ${folder.fsPath}.`),
    );
    return true;
  }

  async defer({ items, notes }: Deferrable): Promise<void> {
    const what = [...new Set(items.map(({ action }) => ACTIONS[action].name))].join(' and ');
    const detail = [
      ...notes,
      'It runs by itself once the agent has closed the session, as long as an editor window is open.',
    ].join('\n\n');
    const confirmed = await vscode.window.showWarningMessage(
      `${count(items.length, 'session is', 'sessions are')} in use. ${what} later?`,
      { modal: true, detail },
      WHEN_CLOSED,
    );
    if (confirmed) await this.model.engine.defer(items);
  }

  /** For what can go only once this very editor has quit, which then cannot ask us. */
  async copyCleanCommand({ busyStores }: Obstacles): Promise<void> {
    const agents = [...new Set(busyStores.map(({ agent }) => agent))];
    const lines = agents.map((agent) =>
      shellLine(cliCommand(this.context, 'clean', 'caches', 'logs', '--agent', agent, '--yes')),
    );
    await vscode.env.clipboard.writeText(lines.join('\n'));
    void vscode.window.showInformationMessage(
      `Copied. Quit ${vscode.env.appName}, then run it in a terminal to clean the caches and logs of ${[...new Set(busyStores.map(({ agentName }) => agentName))].join(' and ')}.`,
    );
  }

  /** Those of the busy stores that this editor itself keeps busy. */
  heldByThisEditor(obstacles: Obstacles): Obstacles {
    const dataFolder = path.resolve(this.context.globalStorageUri.fsPath, '..', '..', '..');
    return {
      ...obstacles,
      busyStores: obstacles.busyStores.filter(
        ({ root }) => !path.relative(dataFolder, root).startsWith('..'),
      ),
    };
  }

  showReport(report: ReportView, retry?: () => Promise<void>): void {
    const reason =
      report.reasons[0] &&
      (report.hasFailures || report.changed === 0 || report.busyStores.length > 0)
        ? reasonLine(report.reasons[0])
        : undefined;
    const text = [report.headline, reason, report.freeDisk, report.notes[0]]
      .filter(Boolean)
      .join(' ');
    const buttons: Buttons = {
      Undo:
        report.undoable.length > 0 &&
        ((): Promise<void> => this.run({ action: 'undo', sessions: report.undoable, alone: true })),
      ...this.remedies(report, retry),
      Details: () => this.documents.showText('Agent Storage report', report.text),
    };
    this.notify(report.hasFailures ? 'showErrorMessage' : 'showInformationMessage', text, buttons);
  }

  private plan(request: ActionRequest): Promise<PlanView> {
    return this.model.task(`Planning ${ACTIONS[request.action].name}`, (task) =>
      this.model.engine.plan(task, [request]),
    );
  }

  /** `withPictures` are the sessions whose pictures may be saved first. */
  private async confirm(plan: PlanView, verb: string, withPictures?: string[]): Promise<boolean> {
    const choice = await confirmPlan(plan, verb, ...(withPictures ? [SAVE_FIRST] : []));
    if (choice === SAVE_FIRST) {
      return (await this.savePictures(withPictures!)) && this.confirm(plan, verb, withPictures);
    }
    if (choice !== SHOW_ALL) return choice === verb;
    // A modal dialog would keep the list from being scrolled.
    await this.documents.showText('Agent Storage plan', await this.model.engine.planText(plan.id));
    return (
      (await vscode.window.showWarningMessage(`${plan.headline}, as listed?`, 'Continue…')) !==
        undefined && this.confirm(plan, verb, withPictures)
    );
  }

  private async explain(plan: PlanView, retry: () => Promise<void>): Promise<void> {
    if (plan.deferrable.items.length > 0) return this.defer(plan.deferrable);
    const text = await this.model.engine.planText(plan.id);
    const buttons: Buttons = {
      ...this.remedies(plan, retry),
      Details:
        plan.reasons.length > 1 &&
        ((): Promise<void> => this.documents.showText('Agent Storage plan', text)),
    };
    this.notify(
      'showInformationMessage',
      plan.reasons.slice(0, 2).map(reasonLine).join(' ') || plan.headline,
      buttons,
    );
  }

  private remedies(obstacles: Obstacles, retry?: () => Promise<void>): Buttons {
    const own = this.heldByThisEditor(obstacles);
    return {
      [WHEN_CLOSED]:
        obstacles.deferrable.items.length > 0 &&
        ((): Promise<void> => this.defer(obstacles.deferrable)),
      'Copy command':
        own.busyStores.length > 0 && ((): Promise<void> => this.copyCleanCommand(own)),
      Retry: obstacles.busyStores.length > own.busyStores.length && (retry ?? false),
    };
  }

  /** Does not wait, since a notification may never be answered. */
  notify(
    show: 'showInformationMessage' | 'showWarningMessage' | 'showErrorMessage',
    text: string,
    buttons: Buttons,
  ): void {
    const labels = Object.keys(buttons).filter((label) => buttons[label]);
    void vscode.window[show](inert(text, 900), ...labels).then(
      (label) => void (label && this.guarded(buttons[label] as () => unknown)),
    );
  }

  /** Storing "off" is what makes it an offer that comes once, in any editor. */
  private offerAutomaticCare(): void {
    if (this.model.overview?.automaticCare !== undefined) return;
    const offer =
      'Keep the disk from filling again? Automatic care shrinks idle sessions over 100 MB each week, and runs Reclaim on generated Codex homes.';
    this.setAutomaticCare(false).then(
      () =>
        this.notify('showInformationMessage', offer, {
          'Turn on…': () => this.setAutomaticCare(true),
          'No thanks': () => {},
        }),
      () => {}, // A damaged settings file is reported elsewhere.
    );
  }
}
