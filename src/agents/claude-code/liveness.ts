import fs from 'node:fs';
import path from 'node:path';
import * as v from 'valibot';
import { isRecent } from '../../system/activity.ts';
import { attempt, entriesOf, readJson } from '../../system/files.ts';
import { isAlive, startTicksOf } from '../../system/processes.ts';
import { RECENTLY_WRITTEN, type UseCheck } from '../agent.ts';

const ANY_SESSION = '*';
const Running = v.object({ pid: v.number(), sessionId: v.string(), procStart: v.optional(v.unknown()), pidDomain: v.optional(v.string()) });

/** Whether the ids of that domain mean anything here. A container or WSL has its own. */
function isOurDomain(domain: string | undefined): boolean {
  if (domain === undefined) return true;
  if (!domain.startsWith(process.platform)) return false;
  if (process.platform !== 'linux') return true;
  const machine = attempt(() => fs.readFileSync('/etc/machine-id', 'utf8').trim()) ?? '';
  return domain.includes(machine) && domain.endsWith(attempt(() => fs.readlinkSync('/proc/self/ns/pid')) ?? '');
}

/** The sessions that have a running process, from the file that each keeps. A crash leaves its file behind. */
export function liveSessionIds(root: string): Set<string> {
  const ids = new Set<string>();
  for (const file of entriesOf(path.join(root, 'sessions'))) {
    const pid = Number(/^(\d+)\.json$/.exec(path.basename(file))?.[1]);
    if (!pid) continue;
    const running = attempt(() => v.parse(Running, readJson(file)));
    const started = startTicksOf(pid);
    const isAnother = started !== undefined && running?.procStart !== undefined && String(running.procStart) !== started;
    if (!isOurDomain(running?.pidDomain) || (isAlive(pid) && !isAnother)) ids.add(running?.sessionId ?? ANY_SESSION);
  }
  return ids;
}

export function useCheck(root: string): UseCheck {
  const live = liveSessionIds(root);
  return ({ id, parentId, transcripts, signalsUse }) => {
    if (live.has(id) || live.has(parentId ?? ANY_SESSION) || live.has(ANY_SESSION)) return 'Claude Code has it open. Leave that conversation, then try again.';
    return !signalsUse && transcripts.some((file) => isRecent(file.modified)) ? RECENTLY_WRITTEN : undefined;
  };
}
