import fs from 'node:fs';
import { backendOf } from '../../agents/all.ts';
import type { Backend, Rewriting, UseCheck } from '../../agents/backend.ts';
import { type Analysis, DEFAULT_TRIM, type TrimOptions } from '../../model/analysis.ts';
import { sum } from '../../model/collections.ts';
import type { Session } from '../../model/inventory.ts';
import type { SessionRequest } from '../../model/plan.ts';
import { refusals } from '../../model/refusals.ts';
import { useCheck } from '../../scanner/use.ts';
import {
  type Job,
  type PlanBuilder,
  type Planning,
  type SessionActionPlanner,
  subjectOf,
} from './job.ts';
import { Protection } from './protection.ts';
import { notAvailable, requestedSessions, withSubagentFiles } from './sessions.ts';

/** Below this, whole blocks and the size of references blur a saving by more than a few percent. */
const EXACT_FROM = 200_000;

/** One request for a rewriting action, as its definition sees it. */
export interface RewriteScope {
  planning: Planning;
  plan: PlanBuilder;
  /** All that the request covers. */
  sessions: Session[];
  trim: TrimOptions;
  /** For an action that loses detail. */
  protection: Protection | undefined;
}

/** What is particular to an action that rewrites transcripts. */
export interface RewriteDefinition {
  /** By default, every backend that rewrites supports it. */
  needs?(rewriting: Rewriting): boolean;
  notes(rewriting: Rewriting): string[];
  /** It changes only how the file is stored, and no byte of its content moves. */
  keepsContent?: boolean;
  isEstimate?: boolean;
  /** It leaves protected sessions alone. */
  losesDetail?: boolean;
  /** The bytes that it frees. Throws a refusal if it has nothing to do. */
  saving(session: Session, analysis: Analysis, trim: TrimOptions): number;
  /** Runs the action's own checks of a session, and resolves to its job. */
  prepare(
    session: Session,
    analysis: Analysis,
    scope: RewriteScope,
  ): PreparedJob | Promise<PreparedJob>;
  /** For what is said once, of all the sessions that got a job. */
  summarize?(analyses: Analysis[], scope: RewriteScope): string[];
}

export interface PreparedJob extends Pick<Job, 'run'> {
  /** For the confirmation, if the session passes the other checks too. */
  notes?: string[];
  /** The ids of other sessions than its forks that lose something with it. */
  alsoLosing?: string[];
}

async function planSession(
  definition: RewriteDefinition,
  session: Session,
  analysis: Analysis,
  scope: RewriteScope,
  whyInUse: UseCheck,
): Promise<Job['run']> {
  const job = await definition.prepare(session, analysis, scope);
  const checkProtection = async (): Promise<void> =>
    scope.protection?.checkWithForks(session, job.alsoLosing);
  await checkProtection();
  const linked = session.transcripts.find((file) => fs.lstatSync(file.path).nlink > 1);
  if (linked) throw refusals.hardLinked(linked.path);
  await backendOf(session).rewrite!.check?.(session, scope.planning, !definition.keepsContent);
  const inUse = whyInUse(session);
  if (inUse) throw inUse;
  for (const note of job.notes ?? []) scope.plan.notes.add(note);
  return async (run) => {
    await checkProtection();
    await job.run(run);
  };
}

/** Makes the planner of a rewriting action. */
export function rewriteAction(definition: RewriteDefinition): SessionActionPlanner {
  const isSupportedBy = ({ rewrite }: Backend): boolean =>
    rewrite !== undefined && (definition.needs?.(rewrite) ?? true);
  const notesFor = ({ rewrite }: Backend): string[] => (rewrite ? definition.notes(rewrite) : []);

  async function planAll(
    request: SessionRequest,
    planning: Planning,
    plan: PlanBuilder,
  ): Promise<void> {
    const { action, alone, trim = DEFAULT_TRIM } = request;
    const named = requestedSessions(request, planning.inventory, plan);
    const sessions = alone ? named : withSubagentFiles(planning.inventory, named);
    const protection = definition.losesDetail ? new Protection(planning) : undefined;
    const scope = { planning, plan, sessions, trim, protection };
    const analyses = await planning.analyze(
      sessions.filter((session) => isSupportedBy(backendOf(session))),
      trim,
    );
    const whyInUse = useCheck(planning);
    const planned: Analysis[] = [];
    for (const session of sessions) {
      await planning.meter.step();
      const subject = subjectOf(action, session);
      let bytes: number | undefined;
      try {
        const analysis = analyses.get(session.key);
        if (!analysis) throw notAvailable(action, session);
        if (analysis.problem) throw refusals.damagedTranscript(analysis.problem);
        bytes = definition.saving(session, analysis, trim);
        const run = await planSession(definition, session, analysis, scope, whyInUse);
        const room = sum(session.transcripts, (file) => file.length) - bytes;
        const estimated =
          Boolean(definition.isEstimate) || session.compressed || Math.abs(bytes) < EXACT_FROM;
        plan.jobs.push({
          item: { ...subject, bytes, estimated },
          room,
          effort: 2 * analysis.contentBytes + room,
          run,
        });
        for (const note of notesFor(backendOf(session))) plan.notes.add(note);
        planned.push(analysis);
      } catch (error) {
        planning.meter.signal?.throwIfAborted();
        plan.decline(subject, error, bytes);
      }
    }
    if (planned.length > 0) {
      for (const note of definition.summarize?.(planned, scope) ?? []) plan.notes.add(note);
    }
  }

  return { isSupportedBy, notesFor, plan: planAll };
}
