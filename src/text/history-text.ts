import { ACTIONS } from '../model/actions.ts';
import type { HistoryEntry } from '../model/plan.ts';
import { table } from './table.ts';

export const HISTORY_HEADINGS = ['When', 'By', 'Action', 'Result'];

export const historyCells = ({ time, by, actions, summary }: HistoryEntry): string[] => [
  new Date(time).toLocaleString('sv').slice(0, -3),
  by,
  actions.map((action) => ACTIONS[action].name).join(', '),
  summary,
];

export const historyText = (runs: HistoryEntry[]): string =>
  runs.length > 0
    ? table(
        HISTORY_HEADINGS.map((heading) => heading.toUpperCase()),
        runs.map(historyCells),
      )
    : 'No action has run yet.';
