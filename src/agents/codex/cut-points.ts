import type { Span } from '../../jsonl/outline.ts';
import type { ForkPoint } from '../../transcript/index.ts';

/** The records that decide what Codex reads from a point in a rollout. */
export type Mark = { at: number } & ({ kind: 'turn' | 'message' | 'compaction' } | { kind: 'rollback'; turns: number });

export const startsTurn = (eventType: string | undefined): boolean => eventType === 'task_started' || eventType === 'turn_started';

/** Editing a recent message takes back this many turns at most. */
export const RECENT_TURNS = 2;

/** The marks before `cut` that a legacy rollback has not taken back. */
function marksInForce(marks: Mark[], cut: number): Mark[] {
  const inForce: Mark[] = [];
  for (const mark of marks) {
    if (mark.at >= cut) break;
    if (mark.kind !== 'rollback') inForce.push(mark);
    else {
      for (let turns = mark.turns; turns > 0 && inForce.length > 0; ) if (inForce.pop()!.kind === 'message') turns--;
      if (inForce.at(-1)?.kind === 'turn') inForce.pop();
    }
  }
  return inForce;
}

/** What the model is sent when the conversation goes on from `cut`: the last compaction, and all since. */
export function readFrom(marks: Mark[], cut: number): Span {
  return { start: marksInForce(marks, cut).findLast((mark) => mark.kind === 'compaction')?.at ?? 0, end: cut };
}

/** A point, and the starts of the recent turns before it. */
export function withRecentTurns(marks: Mark[], { offset: cut, turnsBack }: ForkPoint): number[] {
  const inForce = marksInForce(marks, cut);
  // Old versions do not mark the start of a turn.
  const kind = inForce.some((mark) => mark.kind === 'turn') ? 'turn' : 'message';
  const starts = inForce.filter((mark) => mark.kind === kind).map((mark) => mark.at);
  return [cut, ...starts.slice(Math.max(0, starts.length - turnsBack))];
}

export const isWithin = (ranges: Span[], { start }: Span): boolean => ranges.some((range) => range.start <= start && start < range.end);
