import type { Backend, BackendContext, JobRun } from '../../agents/backend.ts';
import type { Action } from '../../model/actions.ts';
import type { TrimOptions } from '../../model/analysis.ts';
import { reasonOf } from '../../model/errors.ts';
import type { Session } from '../../model/inventory.ts';
import type { Plan, PlanItem, SessionRequest, Subject } from '../../model/plan.ts';
import { Refusal } from '../../model/refusals.ts';
import type { Analyses } from '../../scanner/packed.ts';

/** What planning has to hand. */
export interface Planning extends BackendContext {
  analyze(sessions: Session[], trim?: TrimOptions): Promise<Analyses>;
}

/** One item of a plan, and how it is carried out. */
export interface Job {
  item: PlanItem;
  /** The free space that it needs while it runs. */
  room: number;
  /** About how many bytes it passes over. */
  effort: number;
  run(run: JobRun): Promise<void>;
}

/** What each file in `src/actions` exports. */
export interface ActionPlanner<Request> {
  /** Adds to a plan what a request would do. Changes nothing. */
  plan(request: Request, planning: Planning, plan: PlanBuilder): void | Promise<void>;
}

export interface SessionActionPlanner extends ActionPlanner<SessionRequest> {
  isSupportedBy(backend: Backend): boolean;
  /** What a person should read before confirming it for a session of this backend. */
  notesFor(backend: Backend): string[];
}

export const subjectOf = (action: Action, session: Session): Subject => ({
  action,
  path: session.path,
  title: session.title || session.id,
  store: session.store,
  session: session.key,
});

/** Collects a plan and the jobs behind it. */
export class PlanBuilder {
  readonly jobs: Job[] = [];
  readonly leftAlone: Plan['leftAlone'] = [];
  readonly failed: Plan['failed'] = [];
  readonly offers: Plan['offers'] = [];
  readonly notes = new Set<string>();
  /** Notes for the report. */
  readonly afterwards = new Set<string>();

  /** Records why something is not acted on. */
  decline(subject: Subject, error: unknown, bytes?: number): void {
    if (error instanceof Refusal) {
      this.leftAlone.push({ ...subject, code: error.code, reason: error.message, bytes });
    } else this.failed.push({ ...subject, reason: reasonOf(error) });
  }

  toPlan(id: number): Plan {
    const { jobs, leftAlone, failed, offers, notes } = this;
    return { id, items: jobs.map((job) => job.item), leftAlone, failed, offers, notes: [...notes] };
  }
}
