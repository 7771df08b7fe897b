import { memoized, reachable } from '../../../model/collections.ts';
import { Refusal, refusals } from '../../../model/refusals.ts';
import type { Forking, Rewriting } from '../../backend.ts';
import { type CodexHome, codexHomeAt } from '../home/codex-home.ts';
import { findForkPoints, isPaginated, type Rollout } from '../home/lineage.ts';
import { readCodexDatabase } from '../home/threads.ts';
import { codexRules } from '../rollout/rules.ts';
import { checkCompress } from './compress-gate.ts';
import { checkForks } from './fork-checks.ts';
import { knownTables, projectionFile } from './projection-schema.ts';
import { Transactions } from './transaction.ts';

const OPTIMIZE_LIMIT =
  'In Codex, going back more than two of your messages and past a compaction shows the model a note in place of each repeated picture or text. Undo first if you want to go back that far.';

/** Why a home's projections cannot be changed. Any trouble but with their schema shows when they are opened for the change. */
const schemaFaultOf = memoized(({ host, homes }: CodexHome): Refusal | undefined => {
  for (const root of homes) {
    try {
      const file = projectionFile(host, root);
      if (file) readCodexDatabase(file, (database) => knownTables(database, file));
    } catch (error) {
      if (error instanceof Refusal) return error;
    }
  }
  return undefined;
});

const forks: Forking = {
  pointsInStore: findForkPoints,

  pointsIn: (session, file, context) => codexHomeAt(session.store, context).forkPoints(file),

  async relativesOf(session, context) {
    const lineage = await codexHomeAt(session.store, context).lineage();
    const own = lineage.rolloutsOf(session);
    const othersAmong = (rollouts: Iterable<Rollout>): Set<string> =>
      new Set(Array.from(rollouts, ({ threadId }) => threadId).filter((id) => id !== session.id));
    const readers = othersAmong(reachable(own, ({ rolloutId }) => lineage.dependentsOf(rolloutId)));
    return {
      forks: [...readers],
      copies: [...othersAmong(lineage.copiesOf(session.id)).difference(readers)],
      isFork: own[0]?.head?.base !== undefined,
    };
  },
};

export const codexRewriting: Rewriting = {
  rules: codexRules,
  optimizeLimit: OPTIMIZE_LIMIT,
  checkCompress,
  forks,

  async check(session, context, movesBytes) {
    const home = codexHomeAt(session.store, context);
    const lineage = await home.lineage();
    for (const rollout of lineage.rolloutsOf(session)) {
      const twin = lineage.withId(rollout.rolloutId).find((other) => other !== rollout);
      if (twin) throw refusals.storedTwice(twin.path);
      if (!movesBytes || !isPaginated(rollout)) continue;
      const fault = schemaFaultOf(home);
      if (fault) throw fault;
      checkForks(home, lineage, rollout, context.activity.openFiles());
    }
  },

  guard: (session, file, options, context, run) =>
    Transactions.of(codexHomeAt(session.store, context), run.pending).guard(file, options),

  async origins(session, file, context) {
    const lineage = await codexHomeAt(session.store, context).recentLineage(file);
    const originsOf = ({ head }: Rollout): Rollout[] =>
      [head?.base?.rolloutId, head?.forkedFrom, head?.parentId].flatMap((id) =>
        id ? lineage.withId(id).slice(0, 1) : [],
      );
    const rollout = lineage.at(file);
    return rollout
      ? [...reachable([rollout], originsOf)].slice(1).map((origin) => origin.path)
      : [];
  },
};
