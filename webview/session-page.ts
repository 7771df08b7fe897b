import { type Analysis, TRIM_CHOICES, type TrimChoice } from '../src/model/analysis.ts';
import { count, formatBytes, formatDate, plain } from '../src/model/format.ts';
import { AGENT_NAMES } from '../src/model/inventory.ts';
import { type SessionDetail, type SessionRow, titleOf } from '../src/model/views.ts';
import { ChartCard } from './chart-card.ts';
import { button } from './controls.ts';
import { changeDetector, type Child, fill, h, keyed, table, textButton } from './dom.ts';
import { compactionsFigure, recordsFigure, sessionCompositionFigure } from './figures.ts';
import { Gallery } from './gallery.ts';
import { host, latestOnly, page } from './host.ts';
import { actionButtons, marks } from './session-actions.ts';

function savingsTable({ agent }: SessionRow, { savings }: Analysis): HTMLElement {
  const trims = (Object.entries(savings.trim) as [TrimChoice, number][]).map(([choice, bytes]) => [`Trim: ${TRIM_CHOICES[choice]}`, formatBytes(bytes)]);
  const compress = agent === 'codex' ? [['Compress (no loss)', `about ${formatBytes(savings.compress)}`]] : [];
  return table(['Action', 'Would free>'], [['Optimize (no loss)', formatBytes(savings.optimize)], ...compress, ...trims, ['Remove media', formatBytes(savings.removeMedia)]]);
}

function relatives({ subagents, subagentCount, forks, forkOf }: SessionDetail): Child[] {
  const line = (relation: string) => (row: SessionRow) => [
    textButton(plain(titleOf(row)), () => page.go({ page: 'session', key: row.key }), { 'data-key': row.key }),
    relation,
    formatBytes(row.bytes),
  ];
  const rows = [...(forkOf ? [forkOf] : []).map(line('Base')), ...forks.map(line('Fork')), ...subagents.map(line('Subagent'))];
  if (rows.length === 0) return [h('p', { class: 'sentence' }, 'It has none that we know of.')];
  const rest = subagentCount - subagents.length;
  return [h('div', { class: 'scrolls' }, table(['Session', 'Is its', 'Size>'], rows)), rest > 0 && h('p', { class: 'quiet' }, `And ${count(rest, 'smaller subagent')}.`)];
}

/** One session in full. */
export class SessionPage {
  readonly element: HTMLElement;
  private key = '';
  private readonly hasChanged = changeDetector();
  private readonly head = h('div', { class: 'stack tight' });
  private readonly composition = new ChartCard('What it is made of', sessionCompositionFigure);
  private readonly compactions = new ChartCard('Growth with each compaction', compactionsFigure);
  private readonly records = new ChartCard('Heaviest records', recordsFigure);
  private readonly savings = h('section', { class: 'card', 'aria-label': 'What each action would free' });
  private readonly relatives = h('section', { class: 'card', 'aria-label': 'Subagents and forks' });
  private readonly gallery = new Gallery();
  private readonly analysed: HTMLElement;
  private readonly back = textButton('← All sessions', () => page.go({ page: 'overview' }));

  readonly load = latestOnly(
    () => host.detail(this.key),
    (detail) => this.hasChanged([this.key, detail]) && this.show(detail),
  );

  constructor() {
    const cards = h('div', { class: 'cards two' }, this.composition.element, this.savings, this.compactions.element, this.records.element);
    this.analysed = h('div', { class: 'stack' }, cards, this.gallery.element);
    this.element = h('main', { class: 'stack' }, h('nav', {}, this.back), this.head, this.analysed, this.relatives);
  }

  open(key: string): void {
    this.key = key;
    this.hasChanged(undefined);
    this.analysed.hidden = this.relatives.hidden = true;
    fill(this.head, h('p', { class: 'quiet', role: 'status' }, 'Analysing…'));
    this.back.focus();
  }

  private show(detail: SessionDetail | undefined): void {
    this.analysed.hidden = !detail?.analysis;
    this.relatives.hidden = !detail;
    if (!detail) return fill(this.head, h('p', {}, 'This session is no longer there.'));
    const { row, analysis } = detail;
    const facts = [`${formatBytes(row.bytes)} on disk`, AGENT_NAMES[row.agent], `last used ${formatDate(row.lastUsed)}`, row.project].filter(Boolean).join(' · ');
    fill(
      this.head,
      h('div', { class: 'row' }, h('h1', {}, plain(titleOf(row))), ...marks(row)),
      h('p', { class: 'quiet' }, plain(facts)),
      row.archived && h('p', {}, 'Archiving moved it and freed nothing.'),
      row.problem && h('p', { class: 'warning' }, plain(row.problem)),
      !analysis && h('p', {}, `${AGENT_NAMES[row.agent]} keeps this chat in a database, which we measure and never change.`),
      h('div', { class: 'row' }, ...actionButtons(() => [row.key], row), keyed('reveal', button('Reveal file', () => host.act('reveal', [row.path])))),
    );
    fill(this.relatives, h('h2', {}, 'Subagents and forks'), ...relatives(detail));
    if (!analysis) return;
    fill(this.savings, h('h2', {}, 'What each action would free'), savingsTable(row, analysis));
    for (const card of [this.composition, this.compactions, this.records]) card.show({ ...analysis, media: [] });
    this.gallery.show(row.key, analysis.media);
  }
}
