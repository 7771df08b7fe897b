import fs from 'node:fs';
import bytes from 'bytes-iec';
import { type Command, InvalidArgumentError, Option } from 'commander';
import ms from 'ms';
import { count } from '../model/format.ts';
import { AGENT_NAMES, type AgentId, type Session } from '../model/inventory.ts';
import { UsageError } from '../model/refusal.ts';
import { attempt, realPathOf } from '../system/files.ts';

export interface Selection {
  all?: boolean;
  agent?: AgentId;
  minSize?: number;
  olderThan?: number;
}

export function parseSize(text: string): number {
  const size = /^\d+(\.\d+)? *([kmgt]i?)?b?$/i.test(text) ? bytes.parse(/[kmgti]$/i.test(text) ? `${text}B` : text) : null;
  if (size === null) throw new InvalidArgumentError('Give a size such as 50MB, 1.5GB or 64KiB.');
  return size;
}

function parseAge(text: string): number {
  // A bare number would be milliseconds and "m" minutes, and either would select nearly everything.
  const age = /^\d+(\.\d+)? *[hdwy][a-z]*$/i.test(text) ? (ms(text as ms.StringValue) as number | undefined) : undefined;
  if (age === undefined) throw new InvalidArgumentError('Give an age in hours, days, weeks or years, such as 30d.');
  return age;
}

export const agentOption = (): Option => new Option('--agent <id>', 'only this agent').choices(Object.keys(AGENT_NAMES));

export const withSelection = (command: Command): Command =>
  command
    .argument('[sessions...]', 'an id, a unique prefix of one, or the path of a transcript')
    .option('--all', 'every session')
    .addOption(agentOption())
    .option('--min-size <size>', 'only sessions of at least this size, such as 50MB', parseSize)
    .option('--older-than <age>', 'only sessions last used longer ago than this, such as 30d', parseAge);

export const isBulk = ({ all, agent, minSize, olderThan }: Selection): boolean => [all, agent, minSize, olderThan].some((option) => option !== undefined);

function named(sessions: Session[], name: string): Session {
  const file = attempt(() => fs.statSync(name).isFile()) ? realPathOf(name) : undefined;
  const isFile = (session: Session): boolean => session.transcripts.some(({ path }) => path === file || (path.endsWith(file!.slice(-40)) && realPathOf(path) === file));
  const exact = sessions.filter((session) => (file ? isFile(session) : session.id === name));
  const matches = exact.length > 0 || name === '' ? exact : sessions.filter((session) => session.id.startsWith(name));
  if (matches.length === 1) return matches[0];
  if (matches.length > 1) throw new UsageError(`${name} matches ${count(matches.length, 'session')}. Give more of the id, or the path, such as ${matches[0].path}`);
  throw new UsageError(file ? `${name} is not a transcript in any store. Name its home with --home or the extraStores setting.` : `No session matches ${name}.`);
}

/** The named sessions, or else all of them, less those that an option rules out. */
export function select(sessions: Session[], names: string[], { agent, minSize = 0, olderThan }: Selection): Session[] {
  const candidates = names.length > 0 ? [...new Set(names.map((name) => named(sessions, name)))] : sessions;
  const usedBefore = olderThan === undefined ? Infinity : Date.now() - olderThan;
  return candidates.filter((session) => (agent ?? session.agent) === session.agent && session.bytes >= minSize && session.lastUsed < usedBefore);
}
