import path from 'node:path';
import type { OwnCleanup } from '../../model/inventory.ts';
import {
  bothFolders,
  cacheFolders,
  configFolders,
  folderOf,
  onEverySystem,
} from '../../system/host.ts';
import type { Agent, Place } from '../agent.ts';
import { whileEditorRuns } from '../shared/editors.ts';
import {
  cache,
  EDITOR_CACHES,
  editorSitesAt,
  logs,
  oldVersions,
  protectedPlace,
  sitesAt,
} from '../shared/places.ts';
import { cursorBackend } from './backend.ts';

const WORKER = 'User/globalStorage/anysphere.cursor-agent-worker/agent-cli/.local';

const EDITOR_PLACES: Place[] = [
  protectedPlace('{User,Backups,auth.json,Local Storage,Cookies*}'),
  { at: 'User/globalStorage/state.vscdb{,-wal,-shm}', category: 'sessions', listed: true },
  { at: 'User/workspaceStorage', category: 'protected', listed: true },
  {
    at: 'User/globalStorage/state.vscdb.backup',
    category: 'protected',
    clean: {
      what: 'Backup of the chat database',
      cost: 'Until Cursor next closes, it has no backup to fall back on.',
      when: 'closed',
      optIn: true,
    },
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
  protectedPlace('{*.json,extensions,rules,skills*,plans,commands}'),
];

const OWN_CLEANUP: OwnCleanup = {
  appName: 'cursor',
  commands: [
    {
      id: 'developer.reclaimFreeSpace',
      label: 'Reclaim free space',
      detail: 'Gives free pages of the chat database back. Keeps every chat.',
      rewrites: false,
    },
    {
      id: 'developer.gcAgentKvBlobs',
      label: 'Remove unused blobs',
      detail: 'Keeps every chat. On a very large database it can take an hour and free little.',
      rewrites: true,
    },
    {
      id: 'developer.deleteOldChats',
      label: 'Delete old chats',
      detail: 'Cursor asks for an age, and deletes older chats for good.',
      rewrites: true,
    },
  ],
};

export const cursor: Agent = {
  id: 'cursor',
  name: 'Cursor',
  sites: (host) => [
    ...editorSitesAt(onEverySystem(configFolders(host), 'Cursor'), EDITOR_PLACES),
    ...sitesAt(
      [
        ...bothFolders(host, 'CURSOR_CONFIG_DIR', '.cursor'),
        folderOf(host, 'CURSOR_DATA_DIR', '.cursor'),
        path.join(configFolders(host).linux, 'cursor'),
      ],
      CLI_PLACES,
    ),
    ...sitesAt(
      [
        path.join(host.home, '.local', 'share', 'cursor-agent'),
        path.join(cacheFolders(host).win32, 'cursor-agent'),
      ],
      [
        oldVersions(
          'versions/*',
          ['cursor-agent', 'agent'].map((name) => path.join(host.home, '.local', 'bin', name)),
        ),
      ],
    ),
  ],
  whyRunning: (store) => whileEditorRuns(store.root, store.agentName),
  ownCleanup: OWN_CLEANUP,
  backend: cursorBackend,
};
