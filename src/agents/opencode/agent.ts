import path from 'node:path';
import { folderOf } from '../../system/host.ts';
import type { Agent, Place } from '../agent.ts';
import { whileProgramRuns } from '../shared/blockers.ts';
import { cache, logs, protectedPlace, sitesAt, temp } from '../shared/places.ts';

/** Also those of Kilo Code's CLI, which is a fork. */
export const OPENCODE_PLACES: Place[] = [
  { at: '{*.db,*.db-wal,*.db-shm,storage}', category: 'sessions' },
  protectedPlace('{snapshot,auth.json,repos}'),
  { at: 'worktree', category: 'worktrees' },
  { at: 'log', category: 'logs' },
];

const FAILED_PACKS = ['snapshot/*', 'snapshot/*/*'].map((repository): Place => {
  const place = temp(
    `${repository}/objects/pack/tmp_pack_*`,
    'A pack left by a failed git gc',
    'stale',
  );
  return { ...place, clean: { ...place.clean!, unlessRunning: 'git' } };
});

export const opencode: Agent = {
  id: 'opencode',
  name: 'OpenCode',
  sites: (host) => [
    ...sitesAt(
      [path.join(folderOf(host, 'XDG_DATA_HOME', '.local', 'share'), 'opencode')],
      [...OPENCODE_PLACES, logs('log'), ...FAILED_PACKS],
    ),
    ...sitesAt(
      [path.join(folderOf(host, 'XDG_CACHE_HOME', '.cache'), 'opencode')],
      [cache('*', 'Cache', 'It is downloaded again when needed.')],
    ),
    ...sitesAt(
      [path.join(folderOf(host, 'XDG_STATE_HOME', '.local', 'state'), 'opencode')],
      [protectedPlace('')],
    ),
  ],
  whyRunning: whileProgramRuns('opencode', 'opencode-cli'),
};
