import path from 'node:path';
import type { Session } from '../../model/inventory.ts';
import { bothFolders, cacheFolders, folderOf, type Host, onEverySystem } from '../../system/host.ts';
import { expandHome } from '../../system/settings.ts';
import { type Agent, extraRoots, type Place, type Site, sitesAt } from '../agent.ts';
import { cache, kept, logs, oldVersions, temp } from '../places.ts';
import { useCheck, whyRunning } from './liveness.ts';
import { claudeRules } from './rules.ts';
import { listClaudeSessions } from './sessions.ts';
import { toolResults } from './sharing.ts';

/** Each holds a folder per conversation, named by its id. */
const BY_ID = ['file-history', 'session-env', 'tasks', 'image-cache', 'uploads'];

const PLACES: Place[] = [
  { at: `{projects,todos,${BY_ID.join()}}`, category: 'sessions', listed: true },
  kept('projects/*/{memory,sessions-index.json}'),
  kept('{agent-memory,plans,CLAUDE.md,settings*.json,skills,agents,commands,rules,plugins,feedback*,.credentials.json,.claude.json*,backups}'),
  kept('{history.jsonl,paste-cache,stats-cache.json,sessions,jobs,daemon,ide,teams,rm-guard,.last-cleanup}'),
  logs('{debug,logs}'),
  cache('{cache,statsig}', 'Cache'),
  cache('usage-data', 'Usage reports', 'Past /insights reports are gone.'),
  temp('shell-snapshots', 'Shell snapshots'),
];

/** Only `tasks` and `images` are temporary: a scratchpad holds the conversation's own files. */
const TEMP_PLACES: Place[] = [{ at: '', category: 'temp' }, temp('*/*/{tasks,images}', 'Task output and pasted images')];

function tempSites({ env, temp: systemTemp }: Host): Site[] {
  const folder = env.CLAUDE_CODE_TMPDIR ?? systemTemp;
  return folder && process.getuid ? sitesAt([path.join(folder, `claude-${process.getuid()}`)], TEMP_PLACES) : [];
}

function leftovers({ store, id, path: transcript, parentId }: Session, isOnlyCopy: boolean): string[] {
  if (parentId !== null) return [transcript.replace(/\.jsonl$/, '.meta.json')];
  const isOnlyOwner = /^[0-9a-f-]{36}$/.test(id) && isOnlyCopy;
  return isOnlyOwner ? [path.join(store, 'debug', `${id}.txt`), ...BY_ID.map((folder) => path.join(store, folder, id))] : [];
}

export const claudeCode: Agent = {
  id: 'claude-code',
  sites: (host, settings) => [
    ...sitesAt([...bothFolders(host, 'CLAUDE_CONFIG_DIR', '.claude'), ...extraRoots(settings, 'claude-code').map((root) => expandHome(host, root))], PLACES),
    ...sitesAt(
      [path.join(folderOf(host, 'XDG_DATA_HOME', '.local', 'share'), 'claude')],
      [oldVersions('versions/*', [path.join(host.home, '.local', 'bin', 'claude')])],
    ),
    ...sitesAt(onEverySystem(cacheFolders(host), 'claude-cli-nodejs'), [logs('*', 'MCP and error logs')]),
    ...tempSites(host),
  ],
  listSessions: listClaudeSessions,
  rules: claudeRules,
  sharing: toolResults,
  leftovers,
  useCheck,
  whyRunning,
};
