import path from 'node:path';
import { bothFolders, cacheFolders, configFolders, folderOf, onEverySystem } from '../../system/host.ts';
import { type Agent, editorSitesAt, type Place, sitesAt } from '../agent.ts';
import { whileEditorRuns } from '../editors.ts';
import { cache, EDITOR_CACHES, kept, logs, oldVersions } from '../places.ts';
import { listCliChats } from './cli-chats.ts';
import { listEditorChats } from './editor-chats.ts';
import { noteGoneWorkspaces } from './workspaces.ts';

const WORKER = 'User/globalStorage/anysphere.cursor-agent-worker/agent-cli/.local';

const EDITOR_PLACES: Place[] = [
  kept('{User,Backups,auth.json,Local Storage,Cookies*}'),
  { at: 'User/globalStorage/state.vscdb{,-wal,-shm}', category: 'sessions', listed: true },
  { at: 'User/workspaceStorage', category: 'protected', listed: true },
  {
    at: 'User/globalStorage/state.vscdb.backup',
    category: 'protected',
    clean: { what: 'Backup of the chat database', cost: 'Until Cursor next closes, it has no backup to fall back on.', when: 'closed', optIn: true },
  },
  cache(EDITOR_CACHES, 'Editor cache'),
  logs('logs'),
  logs('Crashpad/reports', 'Crash reports'),
  oldVersions(`${WORKER}/share/cursor-agent/versions/*`, [`${WORKER}/bin/cursor-agent`]),
];

const CLI_PLACES: Place[] = [
  { at: 'chats', category: 'sessions', listed: true },
  { at: 'projects/*/agent-transcripts', category: 'sessions' },
  { at: 'projects/*/assets', category: 'generated-images' },
  { at: 'worktrees', category: 'worktrees' },
  kept('{*.json,extensions,rules,skills*,plans,commands}'),
];

export const cursor: Agent = {
  id: 'cursor',
  sites: (host) => [
    ...editorSitesAt(onEverySystem(configFolders(host), 'Cursor'), EDITOR_PLACES),
    ...sitesAt(
      [...bothFolders(host, 'CURSOR_CONFIG_DIR', '.cursor'), folderOf(host, 'CURSOR_DATA_DIR', '.cursor'), path.join(configFolders(host).linux, 'cursor')],
      CLI_PLACES,
    ),
    ...sitesAt(
      [path.join(host.home, '.local', 'share', 'cursor-agent'), path.join(cacheFolders(host).win32, 'cursor-agent')],
      [oldVersions('versions/*', ['cursor-agent', 'agent'].map((name) => path.join(host.home, '.local', 'bin', name)))],
    ),
  ],
  async listSessions(listing) {
    noteGoneWorkspaces(listing);
    return [...(await listEditorChats(listing)), ...(await listCliChats(listing))];
  },
  whyRunning: (store) => whileEditorRuns(store.root, 'Cursor'),
};
