// Which parts of a rollout the model can still be sent.
//
// A "cut point" is an offset from which the conversation may go on: the end of the file, the place
// where a fork leaves it, or the start of a recent turn, since editing a message goes back to
// there. From a cut point Codex sends the last compaction before it and all that lies between the
// two. Optimize leaves those ranges alone for every cut point, and swaps only repeats outside them.
import type { Span } from '../../../jsonl/outline.ts';
import type { ForkPoint } from '../../../transcript/rules.ts';

/** The records that decide what Codex reads from a point in a rollout. */
export type Mark = { at: number } & (
  { kind: 'turn' | 'message' | 'compaction' } | { kind: 'rollback'; turns: number }
);

export const startsTurn = (eventType: string | undefined): boolean =>
  eventType === 'task_started' || eventType === 'turn_started';

export const isUserMessage = (eventType: string | undefined): boolean =>
  eventType === 'user_message' || eventType === 'UserMessage';

/** How many of the user's last messages can be edited after Optimize. A turn that only compacts has no message, and does not count. */
export const RECENT_TURNS = 2;

/** The marks before `cut` that a legacy rollback has not taken back. */
function marksInForce(marks: Mark[], cut: number): Mark[] {
  const inForce: Mark[] = [];
  for (const mark of marks) {
    if (mark.at >= cut) break;
    if (mark.kind !== 'rollback') inForce.push(mark);
    else {
      for (let turns = mark.turns; turns > 0 && inForce.length > 0;) {
        if (inForce.pop()!.kind === 'message') turns--;
      }
      if (inForce.at(-1)?.kind === 'turn') inForce.pop();
    }
  }
  return inForce;
}

/** What the model is sent when the conversation goes on from `cut`: the last compaction, and all since. */
export function readFrom(marks: Mark[], cut: number): Span {
  return {
    start: marksInForce(marks, cut).findLast((mark) => mark.kind === 'compaction')?.at ?? 0,
    end: cut,
  };
}

/** Where the turns start in which the user said something. */
function messageTurnStarts(marks: Mark[]): number[] {
  const starts = new Set<number>();
  let turnStart: number | undefined;
  for (const { kind, at } of marks) {
    if (kind === 'turn') turnStart = at;
    // Old versions do not mark the start of a turn.
    else if (kind === 'message') starts.add(turnStart ?? at);
  }
  return [...starts];
}

/** A point, and where the recent turns before it start: those with a message, which can be edited, and those of any kind. */
export function withRecentTurns(marks: Mark[], { offset: cut, turnsBack }: ForkPoint): number[] {
  const inForce = marksInForce(marks, cut);
  const turnStarts = inForce.filter((mark) => mark.kind === 'turn').map((mark) => mark.at);
  const recent = (starts: number[]): number[] =>
    starts.slice(Math.max(0, starts.length - turnsBack));
  return [cut, ...recent(messageTurnStarts(inForce)), ...recent(turnStarts)];
}

export const isWithin = (ranges: Span[], { start }: Span): boolean =>
  ranges.some((range) => range.start <= start && start < range.end);
