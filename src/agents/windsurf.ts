import path from 'node:path';
import { configFolders, onEverySystem } from '../system/host.ts';
import { type Agent, editorSitesAt, sitesAt } from './agent.ts';
import { EDITOR_CACHES, kept } from './places.ts';

export const windsurf: Agent = {
  id: 'windsurf',
  sites: (host) => [
    ...sitesAt([path.join(host.home, '.codeium', 'windsurf')], [{ at: 'cascade', category: 'sessions' }, kept('{memories,mcp_config.json}')]),
    // No source confirms that these caches are safe to remove, so they are only shown.
    ...editorSitesAt(
      ['Windsurf', 'Windsurf - Next'].flatMap((name) => onEverySystem(configFolders(host), name)),
      [kept('User'), { at: EDITOR_CACHES, category: 'caches' }, { at: 'logs', category: 'logs' }],
    ),
  ],
};
