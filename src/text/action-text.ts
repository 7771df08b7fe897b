import { count, formatBytes, plain, shorten } from '../model/format.ts';
import type { Failure, LeftAlone, Plan, PlanItem, Report } from '../model/plan.ts';
import { lines, paragraphs, table } from './table.ts';
import { byReason, freeDiskText, planHeadline, reportHeadline, savingText } from './wording.ts';

/** Of the things that had nothing to do, only this many are named. */
const IDLE_NAMED = 3;

function reasonsText(heading: string, items: (LeftAlone | Failure)[]): string | false {
  const groups = byReason(items).flatMap(([reason, group]) => {
    const isLong = 'code' in group[0] && group[0].code === 'nothing' && group.length > IDLE_NAMED;
    return [
      `  ${reason}`,
      ...(isLong
        ? [`    ${count(group.length, 'session')}`]
        : group.map((item) => `    ${item.path}`)),
    ];
  });
  return items.length > 0 && lines(heading, ...groups);
}

const itemsText = (items: PlanItem[]): string =>
  table(
    ['>', ''],
    items.flatMap((item) => [
      [savingText([item]), shorten(plain(item.title), 80)],
      ...[item.path, ...(item.includes ?? [])].map((part) => ['', `  ${part}`]),
    ]),
    '  ',
  );

export function offersText({ offers }: Plan): string | false {
  const groups = byReason(offers).map(([reason, group]) => `${lines(reason)}\n${itemsText(group)}`);
  return (
    offers.length > 0 && ['These go only if you pick them, with --pick PATH.', ...groups].join('\n')
  );
}

export const planText = (plan: Plan): string =>
  paragraphs(
    plan.items.length > 0 ? `${planHeadline(plan)}:\n${itemsText(plan.items)}` : 'Nothing to do.',
    reasonsText('Left alone:', plan.leftAlone),
    reasonsText('Cannot be done:', plan.failed),
    offersText(plan),
    lines(...plan.notes),
  );

export const reportText = (report: Report): string =>
  paragraphs(
    report.done.length > 0 &&
      table(
        ['FREED>', 'PATH'],
        report.done.map((item) => [formatBytes(item.freedBytes), item.path]),
      ),
    reasonsText('Left alone:', report.leftAlone),
    reasonsText('Failed:', report.failed),
    lines(reportHeadline(report), freeDiskText(report), ...report.notes),
  );
