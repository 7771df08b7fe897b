import path from 'node:path';
import { folderOf } from '../system/host.ts';
import { type Agent, type Place, sitesAt } from './agent.ts';
import { whileProgramRuns } from './blockers.ts';
import { extensionFolders, whileHostEditorRuns } from './editors.ts';
import { OPENCODE_PLACES } from './opencode.ts';
import { cache, kept } from './places.ts';

/** Roo Code and Kilo Code began as forks of Cline and keep its folders. */
const PLACES: Place[] = [
  { at: '{tasks,sessions}', category: 'sessions' },
  kept('{state,db,settings,checkpoints}'),
  { at: 'cache', category: 'caches' },
  cache('cache/*_models.json', 'Model list', 'It is downloaded again when needed.'),
];

const CLINE_PLACES: Place[] = [...PLACES, cache('checkpoint-scratch', 'Checkpoint scratch space'), cache('db/session-search.db{,-wal,-shm}', 'Search index')];

export const cline: Agent = {
  id: 'cline',
  sites: (host) =>
    sitesAt(
      [...extensionFolders(host, 'saoudrizwan.claude-dev'), host.env.CLINE_DATA_DIR ?? path.join(folderOf(host, 'CLINE_DIR', '.cline'), 'data')],
      CLINE_PLACES,
    ),
  // The extension also writes to the CLI's folder.
  whyRunning: (store, surroundings) =>
    surroundings.inventory.stores.filter(({ agent }) => agent === store.agent).map(whileHostEditorRuns).find(Boolean) ?? whileProgramRuns('cline')(store, surroundings),
};

export const roo: Agent = {
  id: 'roo',
  sites: (host) => sitesAt(extensionFolders(host, 'rooveterinaryinc.roo-cline'), PLACES),
  whyRunning: whileHostEditorRuns,
};

export const kilo: Agent = {
  id: 'kilo',
  sites: (host) => [
    ...sitesAt(extensionFolders(host, 'kilocode.kilo-code'), PLACES),
    ...sitesAt([path.join(folderOf(host, 'XDG_DATA_HOME', '.local', 'share'), 'kilo')], OPENCODE_PLACES),
  ],
  whyRunning: whileHostEditorRuns,
};
