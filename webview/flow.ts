import type { ChartConfiguration } from 'chart.js';
import { getOrAdd, sum } from '../src/model/collections.ts';
import { formatBytes, percent } from '../src/model/format.ts';
import { AGENT_NAMES, type AgentId, CATEGORY_NAMES, type Category } from '../src/model/inventory.ts';
import { type Flow, type Focus, type Outcome, OUTCOME_NAMES } from '../src/model/overview.ts';
import type { Figure } from './chart-card.ts';
import { textButton } from './dom.ts';
import { cssValue, type Hue } from './theme.ts';

const PARTS = ['agent', 'category', 'outcome'] as const;
type Part = (typeof PARTS)[number];

const OUTCOME_HUES: Record<Outcome, Hue> = { lossless: 'green', clean: 'teal', choice: 'amber', protected: 'grey' };
const NODE_HEIGHT = 38;
/** Below this, the labels of neighbouring columns would run into each other with their sizes on. */
const ROOM_FOR_SIZES = 760;
const ROOM_FOR_CATEGORIES = 480;

const nameOf = (part: Part, value: string): string =>
  part === 'agent' ? AGENT_NAMES[value as AgentId] : part === 'category' ? CATEGORY_NAMES[value as Category] : OUTCOME_NAMES[value as Outcome];

export const focusName = (focus: Focus): string => PARTS.flatMap((part) => (focus[part] ? nameOf(part, focus[part]) : [])).join(' › ');

export const isInFocus = (flow: Flow, focus: Focus): boolean => PARTS.every((part) => !focus[part] || focus[part] === flow[part]);

export const bytesIn = (flows: Flow[], focus: Focus): number => sum(flows, (flow) => (isInFocus(flow, focus) ? flow.bytes : 0));

interface Band {
  from: string;
  to: string;
  flow: number;
  focus: Focus;
}

function bandsOf(flows: Flow[], columns: readonly Part[]): Band[] {
  const bands = new Map<string, Band>();
  for (const flow of flows) {
    columns.slice(1).forEach((right, i) => {
      const left = columns[i];
      const band = { from: `${left} ${flow[left]}`, to: `${right} ${flow[right]}`, flow: 0, focus: { [left]: flow[left], [right]: flow[right] } };
      getOrAdd(bands, `${band.from} ${band.to}`, () => band).flow += flow.bytes;
    });
  }
  return [...bands.values()];
}

function sankey(flows: Flow[], focus: Focus, onFocus: (focus: Focus) => void, width: number): ChartConfiguration<'sankey'> {
  const columns = width < ROOM_FOR_CATEGORIES ? (['agent', 'outcome'] as const) : PARTS;
  const bands = bandsOf(flows, columns);
  const [labels, names, priority]: [Record<string, string>, Record<string, string>, Record<string, number>] = [{}, {}, {}];
  for (const part of columns) {
    for (const value of new Set(flows.map((flow) => flow[part]))) {
      const [node, bytes] = [`${part} ${value}`, bytesIn(flows, { [part]: value })];
      names[node] = nameOf(part, value);
      labels[node] = width < ROOM_FOR_SIZES ? names[node] : `${names[node]}  ${formatBytes(bytes)}`;
      priority[node] = part === 'agent' ? -bytes : Object.keys(part === 'outcome' ? OUTCOME_NAMES : CATEGORY_NAMES).indexOf(value);
    }
  }
  const colorOf = (node: string): string => cssValue(node.startsWith('outcome') ? OUTCOME_HUES[node.slice(8) as Outcome] : node.startsWith('agent') ? 'blue' : 'purple');
  const isLit = (band: Band): boolean => flows.some((flow) => isInFocus(flow, band.focus) && isInFocus(flow, focus));
  const bandAt = ({ dataIndex }: { dataIndex?: number }): Band => bands[dataIndex ?? 0];
  return {
    type: 'sankey',
    data: {
      datasets: [
        {
          data: bands,
          labels,
          priority,
          colorFrom: (context) => colorOf(bandAt(context).from),
          colorTo: (context) => colorOf(bandAt(context).to),
          flowColor: (context) => colorOf(bandAt(context).focus.outcome ? bandAt(context).to : bandAt(context).from) + (isLit(bandAt(context)) ? '66' : '14'),
          hoverFlowColor: (context) => `${colorOf(bandAt(context).focus.outcome ? bandAt(context).to : bandAt(context).from)}aa`,
          borderWidth: 0,
          nodePadding: 26,
          nodePaddingMode: 'even',
          nodeMinSize: 2,
          nodeLabels: { color: cssValue('vscode-foreground'), backgroundColor: cssValue('label-background'), borderRadius: 3, padding: 2 },
          parsing: { from: 'from', to: 'to', flow: 'flow' },
        },
      ],
    },
    options: {
      layout: { padding: { top: 10, bottom: 12 } },
      onClick: (_, [band]) => onFocus(band ? bands[band.index].focus : {}),
      onHover: (_, [band], chart) => void (chart.canvas.style.cursor = band ? 'pointer' : ''),
      plugins: {
        legend: { display: false },
        tooltip: { displayColors: false, callbacks: { title: () => '', label: (item) => `${names[bandAt(item).from]} → ${names[bandAt(item).to]}: ${formatBytes(bandAt(item).flow)}` } },
      },
    },
  };
}

export function flowFigure({ flows, focus }: { flows: Flow[]; focus: Focus }, onFocus: (focus: Focus) => void): Figure {
  const total = bytesIn(flows, {});
  const share = (outcome: Outcome): string => percent(bytesIn(flows, { outcome }), total);
  const tallest = Math.max(...PARTS.map((part) => new Set(flows.map((flow) => flow[part])).size));
  const cell = (flow: Flow, part: Part, row: number): HTMLElement => textButton(nameOf(part, flow[part]), () => onFocus({ [part]: flow[part] }), { 'data-key': `${row} ${part}` });
  return {
    sentence: `${share('lossless')} can be freed with no loss, ${share('clean')} cleaned, and ${share('choice')} is yours to keep or drop. Click a band to narrow the page to it.`,
    chart: total > 0 ? { height: Math.max(240, tallest * NODE_HEIGHT + 40), configure: (width) => sankey(flows, focus, onFocus, width) as ChartConfiguration } : undefined,
    headings: ['Agent', 'Category', 'What can be done', 'Size>'],
    rows: [...flows.map((flow, row) => [...PARTS.map((part) => cell(flow, part, row)), formatBytes(flow.bytes)]), ['Total', '', '', formatBytes(total)]],
  };
}
