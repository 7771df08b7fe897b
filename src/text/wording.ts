import { ACTIONS } from '../model/actions.ts';
import { sum } from '../model/collections.ts';
import { count, formatBytes, formatNumber } from '../model/format.ts';
import type { LeftAlone, Plan, PlanItem, Report } from '../model/plan.ts';

export const isEstimate = (items: PlanItem[]): boolean =>
  sum(items, (item) => (item.estimated ? Math.abs(item.bytes) : 0)) >
  0.04 * Math.abs(sum(items, (item) => item.bytes));

export const savingText = (items: PlanItem[]): string =>
  `${isEstimate(items) ? 'about ' : ''}${formatBytes(Math.abs(sum(items, (item) => item.bytes)))}`;

/** "Optimize 3 sessions and free 1.2 GB" */
export function planHeadline({ items }: Pick<Plan, 'items'>): string {
  const actions = [...new Set(items.map((item) => item.action))];
  const first = ACTIONS[actions[0]];
  const noun =
    new Set(actions.map((action) => ACTIONS[action].subject)).size > 1 ? 'item' : first.subject;
  const verb = actions.length > 1 ? 'Change' : (first.verb ?? first.name);
  return `${verb} ${count(items.length, noun)} and ${sum(items, (item) => item.bytes) < 0 ? 'use' : 'free'} ${savingText(items)}`;
}

function reclaimHeadline({ done, leftAlone, freedBytes }: Report): string {
  const amounts = `${count(
    sum(done, (item) => item.folders ?? 0),
    'folder',
  )}, ${count(
    sum(done, (item) => item.files ?? 0),
    'file',
  )}`;
  const running = leftAlone.filter((item) => item.code === 'in-use').length;
  const freed =
    done.length > 0 || freedBytes > 0
      ? `Freed ${formatBytes(freedBytes)} (${amounts}).`
      : 'Nothing to reclaim.';
  return running > 0
    ? `${freed} ${count(running, 'folder')} left alone for running agents.`
    : freed;
}

export function reportHeadline(report: Report): string {
  const { done, leftAlone, failed, freedBytes, cancelled } = report;
  const changed = `${freedBytes < 0 ? 'Used' : 'Freed'} ${formatBytes(Math.abs(freedBytes))} (${count(done.length, done.every((item) => item.session) ? 'session' : 'item')}).`;
  const parts = report.actions.includes('reclaim')
    ? [reclaimHeadline(report)]
    : [
        done.length > 0 || freedBytes !== 0 ? changed : 'Nothing was changed.',
        leftAlone.length > 0 && `${formatNumber(leftAlone.length)} left alone.`,
      ];
  return [cancelled && 'Cancelled.', ...parts, failed.length > 0 && `${failed.length} failed.`]
    .filter(Boolean)
    .join(' ');
}

export function freeDiskText({ freeDisk, freedBytes }: Report): string | undefined {
  if (!freeDisk) return undefined;
  const isHeld = freedBytes > 100e6 && freeDisk.after - freeDisk.before < freedBytes / 2;
  const hint = isHeld ? ' A snapshot or backup may hold the freed blocks for a while.' : '';
  return `Free disk: ${formatBytes(freeDisk.before)} before, ${formatBytes(freeDisk.after)} after.${hint}`;
}

/** What is left alone for one reason is told together, and what had nothing to do comes last. */
export const byReason = <T extends Pick<LeftAlone, 'reason'> & Partial<LeftAlone>>(
  items: T[],
): [string, T[]][] =>
  [...Map.groupBy(items, (item) => item.reason)].sort(
    ([, a], [, b]) => Number(a[0].code === 'nothing') - Number(b[0].code === 'nothing'),
  );
