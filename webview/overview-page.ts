import { formatBytes, percent, plain } from '../src/model/format.ts';
import type { Flow, Focus, Overview } from '../src/model/overview.ts';
import type { HistoryEntry } from '../src/model/plan.ts';
import { ChartCard } from './chart-card.ts';
import { button } from './controls.ts';
import { changeDetector, fill, h, keyed } from './dom.ts';
import { agentsFigure, agesFigure, compositionFigure, growthFigure, originsFigure, projectsFigure } from './figures.ts';
import { bytesIn, flowFigure, focusName } from './flow.ts';
import { host, latestOnly, page } from './host.ts';
import { SessionTable } from './session-table.ts';
import { Upkeep } from './upkeep.ts';

const statistic = (label: string, value: string, style = ''): HTMLElement => h('div', { class: `statistic ${style}` }, h('dt', {}, label), h('dd', {}, value));

function activityOf({ isScanning, isAnalysing, composition, bytes }: Overview): string {
  if (isScanning) return 'Scanning…';
  if (bytes === 0) return 'No coding agent has stored anything on this machine yet.';
  return isAnalysing ? `Analysing: ${percent(composition.analysed, composition.analysable)} done, largest first. What can be freed may still grow.` : '';
}

/** The disk at a glance. */
export class OverviewPage {
  readonly element: HTMLElement;
  private focus: Focus = {};
  private readonly onFocus = (focus: Focus): void => {
    this.focus = focus;
    this.sessions.narrow({ focus });
    void this.loadFigures();
  };
  private readonly statistics = h('dl');
  private readonly activity = h('p', { class: 'quiet', role: 'status' });
  private readonly focusBar = h('div', { class: 'row focus' });
  private readonly hasFocusChanged = changeDetector();
  private readonly flow = new ChartCard('Where it is, and what can be done', (data: { flows: Flow[]; focus: Focus }) => flowFigure(data, this.onFocus));
  private readonly agents = new ChartCard('By agent', (flows: Flow[]) => agentsFigure(flows, this.onFocus));
  private readonly origins = new ChartCard('Root sessions and subagents', originsFigure);
  private readonly composition = new ChartCard('What sessions are made of', compositionFigure);
  private readonly projects = new ChartCard('By project', projectsFigure);
  private readonly ages = new ChartCard('By age', agesFigure);
  private readonly growth = new ChartCard('Growth', growthFigure);
  private readonly sessions = new SessionTable();
  private readonly upkeep = new Upkeep();
  private readonly freeUp = button('Free up space', () => page.go({ page: 'free' }), 'primary');
  private readonly content: HTMLElement;

  private readonly loadFigures = latestOnly(
    () => Promise.all([host.overview(this.focus), host.history()]),
    ([overview, history]) => this.show(overview, history),
  );

  constructor() {
    const cards = [this.agents, this.origins, this.composition, this.projects, this.ages, this.growth].map((card) => card.element);
    this.content = h('div', { class: 'stack' }, this.flow.element, this.focusBar, h('div', { class: 'cards' }, ...cards), this.sessions.element, this.upkeep.element);
    this.element = h('main', { class: 'stack' }, h('header', {}, h('h1', { class: 'unseen' }, 'Agent Storage'), this.statistics, this.freeUp), this.activity, this.content);
  }

  async load(): Promise<void> {
    await Promise.all([this.loadFigures(), this.sessions.load()]);
  }

  private show(overview: Overview, history: HistoryEntry[]): void {
    const { bytes, freeDisk, flows, problems } = overview;
    const { focus } = this;
    const lossless = bytesIn(flows, { outcome: 'lossless' });
    fill(
      this.statistics,
      statistic('Held by agents', formatBytes(bytes)),
      freeDisk !== undefined && statistic('Free disk', formatBytes(freeDisk)),
      statistic(`Can be freed with no loss${lossless > 0 ? ', about' : ''}`, formatBytes(lossless), 'good'),
    );
    this.activity.textContent = [activityOf(overview), ...problems.map(plain)].join(' ').trim();
    this.content.hidden = this.freeUp.disabled = bytes === 0;
    this.flow.show({ flows, focus });
    this.agents.show(flows);
    this.origins.show(overview.origins);
    this.composition.show(overview.composition);
    this.projects.show(overview.projects);
    this.ages.show(overview.ages);
    this.growth.show(overview.totals);
    this.upkeep.show(overview, history);
    this.showFocus(bytesIn(flows, focus), (focus.outcome ?? 'clean') === 'clean' && bytesIn(flows, { ...focus, outcome: 'clean' }) > 0);
  }

  private showFocus(bytes: number, canClean: boolean): void {
    const { focus } = this;
    this.focusBar.hidden = focusName(focus) === '';
    if (!this.hasFocusChanged([focus, bytes])) return;
    fill(
      this.focusBar,
      h('strong', { role: 'status' }, `Showing ${focusName(focus)}: ${formatBytes(bytes)}`),
      canClean && keyed('clean', button('Clean…', () => host.clean(focus))),
      keyed('all', button('Show everything', () => this.onFocus({}))),
    );
  }
}
