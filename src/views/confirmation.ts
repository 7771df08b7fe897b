import * as vscode from 'vscode';
import { ACTIONS } from '../model/actions.ts';
import { sum } from '../model/collections.ts';
import { formatBytes, formatNumber } from '../model/format.ts';
import type { PlanView, Reason } from '../model/views.ts';
import { inert } from './safe-text.ts';

/** More lines than this push a dialog's buttons off a small screen. */
const MOST_LINES = 10;
const MOST_NOTES = 6;

export const SHOW_ALL = 'Show all';

export const reasonLine = ({ reason, count, title }: Reason): string =>
  inert(`${count > 1 ? `${formatNumber(count)} items` : inert(title, 60)}: ${reason}`);

function itemLines({ items }: PlanView): string[] {
  const isMixed = items.some(({ action }) => action !== items[0].action);
  return items.flatMap(({ action, title, bytes, includes = [] }) => [
    `• ${isMixed ? `${ACTIONS[action].name}: ` : ''}${inert(title, 70)} (${formatBytes(Math.abs(bytes))})`,
    ...includes.map((part) => `    with ${inert(part, 200)}`),
  ]);
}

/** The first lines, and how many of `total` that leaves out. */
const firstOf = (lines: string[], most: number, total = lines.length): string[] =>
  total > most
    ? [...lines.slice(0, most - 1), `… and ${formatNumber(total - most + 1)} more (${SHOW_ALL})`]
    : lines;

/** Says what goes, how much, and whether it can be undone. Resolves to the button that was pressed. */
export async function confirmPlan(
  plan: PlanView,
  verb: string,
  ...others: string[]
): Promise<string | undefined> {
  const lines = itemLines(plan);
  const total = lines.length + plan.count - plan.items.length;
  const leftAlone =
    plan.reasons.length > 0
      ? [
          `Left alone (${sum(plan.reasons, ({ count }) => count)}):`,
          ...firstOf(plan.reasons.map(reasonLine), 3),
        ]
      : [];
  const blocks = [
    firstOf(lines, MOST_LINES, total),
    firstOf(
      plan.notes.map((note) => inert(note)),
      MOST_NOTES,
    ),
    leftAlone,
  ];
  const isCut = total > MOST_LINES || plan.notes.length > MOST_NOTES || plan.reasons.length > 3;
  const detail = blocks
    .filter((block) => block.length > 0)
    .map((block) => block.join('\n'))
    .join('\n\n');
  return vscode.window.showWarningMessage(
    `${plan.headline}?`,
    { modal: true, detail },
    verb,
    ...others,
    ...(isCut ? [SHOW_ALL] : []),
  );
}
