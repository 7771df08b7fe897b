import { familyOf } from '../model/family.ts';
import { type Inventory, type Session, sessionsByKey } from '../model/inventory.ts';
import type { ActionRequest, SessionRequest } from '../model/plan.ts';
import { readSettings } from '../system/settings.ts';
import type { Bench, Draft } from './job.ts';
import { planRewrite } from './plan-rewrite.ts';
import { planClean } from './remove/clean.ts';
import { planDelete } from './remove/delete.ts';
import { planReclaim } from './remove/reclaim.ts';

function sessionsOf({ inventory }: Bench, draft: Draft, { action, sessions }: SessionRequest): Session[] {
  const byKey = sessionsByKey(inventory);
  for (const key of sessions.filter((wanted) => !byKey.has(wanted))) {
    draft.leftAlone.push({ action, path: key, title: key, store: '', session: key, code: 'nothing', reason: 'It is no longer there.' });
  }
  return [...new Set(sessions)].flatMap((key) => byKey.get(key) ?? []);
}

/** Claude Code and Gemini CLI keep a subagent's transcript as a part of its session. */
export function withSubagentFiles(inventory: Inventory, sessions: Session[]): Session[] {
  if (sessions.every((session) => session.agent === 'codex')) return sessions;
  const family = familyOf(inventory);
  return [...new Set(sessions.flatMap((session) => (session.agent === 'codex' ? [session] : family.withDescendants(session))))];
}

/** Adds to a draft what a request would do. Changes nothing. */
export async function planRequest(bench: Bench, draft: Draft, request: ActionRequest): Promise<void> {
  // Throws for a damaged file, since no removal runs on guessed values.
  if (request.action === 'clean') readSettings(bench.host);
  if (request.action === 'clean') return planClean(bench, draft, request);
  if (request.action === 'reclaim') return planReclaim(bench, draft, request);
  const sessions = sessionsOf(bench, draft, request);
  if (request.action === 'delete') return planDelete(bench, draft, sessions);
  return planRewrite(bench, draft, request.action, request.alone ? sessions : withSubagentFiles(bench.inventory, sessions), request.trim);
}
