import { trimSaving } from '../../model/analysis.ts';
import { largestFirst } from '../../model/collections.ts';
import type { Session } from '../../model/inventory.ts';
import type { GroupId } from '../../model/overview.ts';
import type { ActionRequest } from '../../model/plan.ts';
import { hasOptimizeLimit } from '../agents.ts';
import type { Catalog } from './catalog.ts';
import { ITEMS_SHOWN } from './outcomes.ts';

/** Detail is not worth losing for less. */
const WORTH_LOSING = 1e6;

/** What each group of Free up space would do, among the sessions that are analysed so far. */
export function groupRequests(catalog: Catalog): Record<GroupId, ActionRequest[]> {
  const { sessions } = catalog.inventory;
  const shrinking = (
    action: 'optimize' | 'compress',
    isChosen: (session: Session) => boolean,
  ): ActionRequest => ({
    action,
    sessions: sessions
      .filter((session) => isChosen(session) && catalog.lossless(session)?.action === action)
      .map(({ key }) => key),
    alone: true,
  });
  // No more than the dialog shows, so that a person can see and untick each.
  const losses = sessions
    .flatMap(({ key, kept, pinned }) => {
      const analysis = kept || pinned ? undefined : catalog.analyses.get(key);
      const both = analysis && [
        ['trim', trimSaving(analysis)] as const,
        ['remove-media', analysis.savings.removeMedia] as const,
      ];
      return (both ?? [])
        .map(([action, bytes]) => ({ action, key, bytes }))
        .filter(({ bytes }) => bytes >= WORTH_LOSING);
    })
    .sort(largestFirst)
    .slice(0, ITEMS_SHOWN);
  return {
    lossless: [
      shrinking('compress', () => true),
      shrinking('optimize', (session) => !hasOptimizeLimit(session)),
    ],
    active: [shrinking('optimize', hasOptimizeLimit)],
    clean: [{ action: 'clean', categories: ['caches', 'temp', 'logs', 'old-versions'] }],
    lossy: (['trim', 'remove-media'] as const).map((action) => ({
      action,
      sessions: losses.filter((loss) => loss.action === action).map(({ key }) => key),
      alone: true,
    })),
  };
}
