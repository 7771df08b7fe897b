import path from 'node:path';
import { entriesOf } from '../system/files.ts';
import { bothFolders, cacheFolders, onEverySystem } from '../system/host.ts';
import { isAlive } from '../system/processes.ts';
import { type Agent, type Place, sitesAt } from './agent.ts';
import { quit } from './blockers.ts';
import { userFolders } from './editors.ts';
import { kept, logs, oldVersions } from './places.ts';

const CHAT_PLACES: Place[] = [
  { at: 'workspaceStorage/*/chatSessions', category: 'sessions' },
  { at: 'globalStorage/emptyWindowChatSessions', category: 'sessions' },
  kept('workspaceStorage/*/chatEditingSessions'),
];

export const copilot: Agent = {
  id: 'copilot',
  sites: (host) =>
    userFolders(host, ['Code', 'Code - Insiders', 'VSCodium'], ['.vscode-server']).map((root) => ({ root, places: CHAT_PLACES, onlyPlaces: true, isEditorData: true })),
};

const CLI_PLACES: Place[] = [
  { at: 'session-state', category: 'sessions' },
  kept('{session-store.db*,*config.json,mcp-secrets,mcp-oauth-config}'),
  logs('logs'),
  oldVersions('pkg/universal/*'),
];

const hasLiveSession = (root: string): boolean =>
  entriesOf(path.join(root, 'session-state'))
    .flatMap(entriesOf)
    .some((file) => isAlive(Number(/inuse\.(\d+)\.lock$/.exec(file)?.[1])));

export const copilotCli: Agent = {
  id: 'copilot-cli',
  sites: (host) => [
    ...sitesAt(bothFolders(host, 'COPILOT_HOME', '.copilot'), CLI_PLACES),
    ...sitesAt(
      [...onEverySystem(cacheFolders(host), 'copilot'), ...(host.env.COPILOT_CACHE_HOME ? [host.env.COPILOT_CACHE_HOME] : [])],
      [{ at: '', category: 'caches' }, oldVersions('pkg/*/*')],
    ),
  ],
  whyRunning: (store) => (hasLiveSession(store.root) ? quit(store) : undefined),
};
