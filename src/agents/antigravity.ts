import path from 'node:path';
import { type Agent, type Place, sitesAt } from './agent.ts';
import { whileProgramRuns } from './blockers.ts';
import { kept, logs } from './places.ts';

const PLACES: Place[] = [{ at: 'conversations', category: 'sessions' }, kept('brain'), { at: 'browser_recordings', category: 'generated-images' }];

export const antigravity: Agent = {
  id: 'antigravity',
  sites: ({ home }) => [
    ...sitesAt(['antigravity', 'antigravity-ide', 'antigravity-backup'].map((name) => path.join(home, '.gemini', name)), PLACES),
    ...sitesAt([path.join(home, '.gemini', 'antigravity-cli')], [...PLACES, logs('log')]),
  ],
  whyRunning: whileProgramRuns('agy'),
};
