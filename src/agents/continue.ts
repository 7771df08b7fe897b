import { bothFolders } from '../system/host.ts';
import { type Agent, type Place, sitesAt } from './agent.ts';
import { cache, kept } from './places.ts';

const index = cache('index/{index.sqlite,index.sqlite-wal,index.sqlite-shm,lancedb}', 'Code index', 'Continue embeds your code again, which takes a while.');

const PLACES: Place[] = [
  { at: 'sessions', category: 'sessions' },
  kept('{index,dev_data,config.*,rules,prompts}'),
  { at: 'logs', category: 'logs' },
  { ...index, clean: { ...index.clean!, together: true } },
];

export const continueDev: Agent = {
  id: 'continue',
  sites: (host) => sitesAt(bothFolders(host, 'CONTINUE_GLOBAL_DIR', '.continue'), PLACES),
  isRunning: (_store, activity) => activity.runsProgram('cn'),
};
