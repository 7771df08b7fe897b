import { ACTION_NAMES, type HistoryEntry } from '../model/plan.ts';
import { table } from './table.ts';

export const HISTORY_HEADINGS = ['When', 'By', 'Action', 'Result'];

export const historyCells = ({ time, by, actions, summary }: HistoryEntry): string[] => [
  new Date(time).toLocaleString('sv').slice(0, -3),
  by,
  actions.map((action) => ACTION_NAMES[action]).join(', '),
  summary,
];

export const historyText = (runs: HistoryEntry[]): string =>
  runs.length > 0 ? table(HISTORY_HEADINGS.map((heading) => heading.toUpperCase()), runs.map(historyCells)) : 'No action has run yet.';
