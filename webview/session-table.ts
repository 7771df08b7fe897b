import { count, formatBytes, formatDate, formatNumber, plain } from '../src/model/format.ts';
import { AGENT_NAMES } from '../src/model/inventory.ts';
import type { Focus } from '../src/model/overview.ts';
import { folderName, type SessionRow, type SortKey, type TablePage, type TableQuery, titleOf } from '../src/model/views.ts';
import { button, checkbox, dropdown, searchField } from './controls.ts';
import { changeDetector, fill, h, keyed, textButton } from './dom.ts';
import { host, latestOnly, page } from './host.ts';
import { actionButtons, marks } from './session-actions.ts';

const PAGE_SIZE = 25;
const SHOWS: [TableQuery['show'], string][] = [
  ['all', 'All sessions'],
  ['roots', 'Root sessions'],
  ['subagents', 'Subagents'],
  ['archived', 'Archived'],
  ['optimized', 'Optimized or compressed'],
  ['large', '50 MB and more'],
];

const amount = (bytes: number | undefined): string => (bytes ? formatBytes(bytes) : '–');

/** `wide` columns give way on a narrow page. */
const COLUMNS: { key: SortKey; heading: string; style: string; cell(row: SessionRow): string }[] = [
  { key: 'agent', heading: 'Agent', style: 'wide', cell: (row) => AGENT_NAMES[row.agent] },
  { key: 'project', heading: 'Project', style: 'wider', cell: (row) => plain(folderName(row.project ?? '')) },
  { key: 'lastUsed', heading: 'Last used', style: 'wider', cell: (row) => formatDate(row.lastUsed) },
  { key: 'bytes', heading: 'Size', style: 'number', cell: (row) => formatBytes(row.bytes) },
  { key: 'repeats', heading: 'Repeats', style: 'number wide', cell: (row) => amount(row.figures?.repeatedBytes) },
  { key: 'lossless', heading: 'Can free (est.)', style: 'number wide', cell: (row) => amount(row.figures?.lossless) },
];

/** One page of sessions. The worker sorts, filters and searches, so their number does not matter here. */
export class SessionTable {
  readonly element: HTMLElement;
  private query: TableQuery = { focus: {}, search: '', show: 'all', sort: 'bytes', descending: true, offset: 0, limit: PAGE_SIZE };
  private selected = new Set<string>();
  private shown: TablePage = { rows: [], total: 0, bytes: 0 };
  private readonly hasChanged = changeDetector();
  private readonly body = h('div');
  private readonly footer = h('div', { class: 'row' });
  private readonly selection = h('span', { role: 'status', class: 'quiet' });
  private readonly actions = actionButtons(() => [...this.selected]);

  readonly load = latestOnly(
    () => host.table(this.query),
    (loaded) => {
      this.shown = loaded;
      if (loaded.rows.length === 0 && this.query.offset > 0) return this.ask({});
      if (this.hasChanged([loaded, this.query])) this.draw();
    },
  );

  constructor() {
    // What is no longer listed must not stay selected, out of sight.
    const narrow = (changes: Partial<TableQuery>): void => this.narrow(changes);
    const filters = [searchField('Search title, project or id', (search) => narrow({ search })), dropdown('Show', SHOWS, 'all', (show) => narrow({ show }))];
    const bar = h('div', { class: 'row', role: 'toolbar', 'aria-label': 'Actions on the selected sessions' }, ...this.actions, this.selection);
    this.element = h('section', { class: 'card sessions', 'aria-label': 'Sessions' }, h('h2', {}, 'Sessions'), h('div', { class: 'row' }, ...filters), bar, this.body, this.footer);
    this.showSelection();
  }

  narrow(changes: Partial<TableQuery> | { focus: Focus }): void {
    this.selected.clear();
    this.ask(changes);
  }

  private ask(changes: Partial<TableQuery>): void {
    this.query = { ...this.query, offset: 0, ...changes };
    void this.load();
  }

  private showSelection(): void {
    this.selection.textContent = this.selected.size > 0 ? `${formatNumber(this.selected.size)} selected` : 'Tick sessions to act on them.';
    for (const action of this.actions) action.disabled = this.selected.size === 0;
  }

  private async selectAll(isChecked: boolean): Promise<void> {
    this.selected = new Set(isChecked ? await host.keys(this.query) : []);
    this.draw();
  }

  private heading(key: SortKey, label: string, style: string): HTMLElement {
    const { sort, descending } = this.query;
    const resort = (): void => this.ask({ sort: key, descending: key === sort ? !descending : style.includes('number') || key === 'lastUsed' });
    return h('th', { scope: 'col', class: `${key} ${style}`, 'aria-sort': key === sort && (descending ? 'descending' : 'ascending') }, textButton(label, resort));
  }

  private row(row: SessionRow): HTMLElement {
    const title = plain(titleOf(row));
    const toggle = (isChecked: boolean): void => {
      this.selected[isChecked ? 'add' : 'delete'](row.key);
      this.showSelection();
    };
    const open = textButton(title, () => page.go({ page: 'session', key: row.key }), { title, 'data-key': `open ${row.key}` });
    return h(
      'tr',
      {},
      h('td', {}, keyed(row.key, checkbox(`Select ${title}`, this.selected.has(row.key), toggle))),
      h('td', {}, h('div', { class: 'titled' }, open, ...marks(row))),
      ...COLUMNS.map(({ style, cell }) => h('td', { class: style }, cell(row))),
    );
  }

  private draw(): void {
    const { rows, total, bytes } = this.shown;
    const { offset } = this.query;
    const all = keyed('all', checkbox(`Select all ${total}`, total > 0 && this.selected.size >= total, (isChecked) => this.selectAll(isChecked)));
    const headings = [h('th', { class: 'tick' }, all), this.heading('title', 'Title', ''), ...COLUMNS.map(({ key, heading, style }) => this.heading(key, heading, style))];
    fill(this.body, total > 0 ? h('table', {}, h('thead', {}, h('tr', {}, ...headings)), h('tbody', {}, ...rows.map((row) => this.row(row)))) : h('p', {}, 'No session matches.'));
    const turn = (label: string, to: number): HTMLElement => Object.assign(keyed(label, button(label, () => this.ask({ offset: to }))), { disabled: to < 0 || to >= total });
    const range = total > PAGE_SIZE ? `${offset + 1} to ${offset + rows.length} of ` : '';
    fill(this.footer, total > PAGE_SIZE && turn('Previous', offset - PAGE_SIZE), total > PAGE_SIZE && turn('Next', offset + PAGE_SIZE), h('span', { class: 'quiet' }, `${range}${count(total, 'session')}, ${formatBytes(bytes)}`));
    this.showSelection();
  }
}
