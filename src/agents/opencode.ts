import path from 'node:path';
import { folderOf } from '../system/host.ts';
import { type Agent, type Place, sitesAt } from './agent.ts';
import { whileProgramRuns } from './blockers.ts';
import { cache, kept, logs, temp } from './places.ts';

/** Also those of Kilo Code's CLI, which is a fork. */
export const OPENCODE_PLACES: Place[] = [
  { at: '{*.db,*.db-wal,*.db-shm,storage}', category: 'sessions' },
  kept('{snapshot,auth.json,repos}'),
  { at: 'worktree', category: 'worktrees' },
  { at: 'log', category: 'logs' },
];

const FAILED_PACKS = ['snapshot/*', 'snapshot/*/*'].map((repository): Place => {
  const place = temp(`${repository}/objects/pack/tmp_pack_*`, 'A pack left by a failed git gc', 'stale');
  return { ...place, clean: { ...place.clean!, unlessRunning: 'git' } };
});

export const opencode: Agent = {
  id: 'opencode',
  sites: (host) => [
    ...sitesAt([path.join(folderOf(host, 'XDG_DATA_HOME', '.local', 'share'), 'opencode')], [...OPENCODE_PLACES, logs('log'), ...FAILED_PACKS]),
    ...sitesAt([path.join(folderOf(host, 'XDG_CACHE_HOME', '.cache'), 'opencode')], [cache('*', 'Cache', 'It is downloaded again when needed.')]),
    ...sitesAt([path.join(folderOf(host, 'XDG_STATE_HOME', '.local', 'state'), 'opencode')], [kept('')]),
  ],
  whyRunning: whileProgramRuns('opencode', 'opencode-cli'),
};
