import { notesFor } from '../../actions/registry.ts';
import { ACTIONS, isSessionAction, type SessionAction } from '../../model/actions.ts';
import { largestFirst, sum } from '../../model/collections.ts';
import type { Session } from '../../model/inventory.ts';
import type { Plan, Report } from '../../model/plan.ts';
import type { Deferrable, Obstacles, PlanView, ReportView } from '../../model/views.ts';
import { reportText } from '../../text/action-text.ts';
import {
  byReason,
  freeDiskText,
  isEstimate,
  planHeadline,
  reportHeadline,
} from '../../text/wording.ts';
import type { Catalog } from './catalog.ts';

export const ITEMS_SHOWN = 200;
const REASONS_SHOWN = 20;
const LONGEST_TEXT = 200_000;

const notesOf = (action: SessionAction, session: Session | undefined): string[] =>
  session ? notesFor(action, session) : [];

function obstaclesOf(catalog: Catalog, { leftAlone, failed }: Plan | Report): Obstacles {
  const inUse = leftAlone.filter((item) => item.code === 'in-use');
  const items = inUse.flatMap(({ action, session }): Deferrable['items'] =>
    session && isSessionAction(action) && ACTIONS[action].isReversible ? [{ action, session }] : [],
  );
  const busy = new Set(inUse.filter((item) => !item.session).map((item) => item.store));
  return {
    reasons: [...byReason(failed), ...byReason(leftAlone)]
      .slice(0, REASONS_SHOWN)
      .map(([reason, all]) => ({ reason, count: all.length, title: all[0].title })),
    deferrable: {
      items,
      notes: [
        ...new Set(
          items.flatMap(({ action, session }) => notesOf(action, catalog.session(session))),
        ),
      ],
    },
    busyStores: catalog.inventory.stores
      .filter(({ root }) => busy.has(root))
      .map(({ root, agent, agentName }) => ({ root, agent, agentName })),
  };
}

export function planView(catalog: Catalog, plan: Plan): PlanView {
  const { id, items, notes, offers } = plan;
  // Two actions on one session each count the bytes that both would take.
  const overlaps = new Set(items.map((item) => item.path)).size < items.length;
  return {
    ...obstaclesOf(catalog, plan),
    id,
    notes,
    offers: offers.toSorted(largestFirst).slice(0, 5 * ITEMS_SHOWN),
    headline: items.length > 0 ? planHeadline(plan) : 'Nothing to do.',
    bytes: sum(items, (item) => item.bytes),
    isEstimate: overlaps || isEstimate(items),
    count: items.length,
    items: items
      .map((item, position) => ({ ...item, position }))
      .sort(largestFirst)
      .slice(0, ITEMS_SHOWN),
  };
}

export function reportView(catalog: Catalog, report: Report): ReportView {
  const undoable = report.done.flatMap(({ action, session }) =>
    ACTIONS[action].isReversible ? session! : [],
  );
  return {
    ...obstaclesOf(catalog, report),
    actions: report.actions,
    headline: reportHeadline(report),
    changed: report.done.length,
    hasFailures: report.failed.length > 0,
    freeDisk: freeDiskText(report),
    notes: report.notes,
    undoable,
    text: reportText(report).slice(-LONGEST_TEXT),
  };
}
