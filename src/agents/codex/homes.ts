import fs from 'node:fs';
import path from 'node:path';
import { parse } from 'smol-toml';
import { attempt, entriesOf, ifPresent, readText } from '../../system/files.ts';
import { bothFolders, type Host } from '../../system/host.ts';
import { expandHome, type Settings } from '../../system/settings.ts';
import { extraRoots, type Place, type Site, sitesAt } from '../agent.ts';
import { cache, kept, logs, oldVersions, temp } from '../places.ts';

export const ROLLOUT_FOLDERS = ['sessions', 'archived_sessions'];

const DATABASE_PLACES: Place[] = [
  kept('{state,thread_history,goals,queue,memories,turn_metadata}_*.sqlite{,-wal,-shm}'),
  logs('logs_*.sqlite{,-wal,-shm}', 'Log database'),
];

const PLACES: Place[] = [
  { at: 'sessions', category: 'sessions', listed: true },
  { at: 'archived_sessions', category: 'archived', listed: true },
  { at: 'generated_images', category: 'generated-images' },
  { at: 'worktrees', category: 'worktrees' },
  ...DATABASE_PLACES,
  kept('{auth.json,.credentials.json,*.toml,AGENTS.md,.codex-global-state.json,installation_id,session_index.jsonl*,history.jsonl}'),
  kept('{memories,skills,rules,plugins,attachments,thread-writer-locks,rollout-migrations,packages}'),
  { at: 'log', category: 'logs' },
  logs('log/*.log'),
  { at: '{models_cache.json,version.json}', category: 'caches' },
  cache('skills/.system', 'Built-in skills', 'Codex unpacks them again when it starts.'),
  { at: '{tmp,.tmp}', category: 'temp' },
  temp('shell_snapshots', 'Shell snapshots'),
  temp('tmp/arg0*', 'Helper links'),
  temp('.tmp/marketplaces/.staging/marketplace-upgrade-*', 'An abandoned marketplace upgrade', 'stale'),
  oldVersions('packages/standalone/releases/*', ['packages/standalone/current']),
];

/** What only a Codex home has at its top. */
const HOME_SIGN = /^(sessions|archived_sessions|config\.toml|auth\.json|installation_id|(state|logs)_\d+\.sqlite)$/;

export const looksLikeHome = (folder: string): boolean => entriesOf(folder).some((entry) => HOME_SIGN.test(path.basename(entry)));

export function foldersOfHomes(host: Host, settings: Settings): { folder: string; projectList?: string }[] {
  return [...settings.generatedHomes, { folder: '~/.agentsroom/codex' }].map(({ folder, projectList }) => ({
    folder: expandHome(host, folder),
    projectList: projectList && expandHome(host, projectList),
  }));
}

export function codexSites(host: Host, settings: Settings): Site[] {
  const named = [...extraRoots(settings, 'codex'), ...settings.reclaimHomes].map((root) => expandHome(host, root));
  const [standard, current] = bothFolders(host, 'CODEX_HOME', '.codex');
  const generated = foldersOfHomes(host, settings).flatMap(({ folder }) =>
    entriesOf(folder)
      // A link leads to somebody's own home, which no rule for generated ones may reach.
      .map((root) => ({ root, places: PLACES, generatedIn: attempt(() => fs.lstatSync(root).isDirectory()) ? folder : undefined })),
  );
  // Of two sites for one folder the first counts. A tool that generates homes also sets CODEX_HOME to one of them.
  const homes = [...sitesAt([standard], PLACES), ...generated, ...sitesAt([current, ...named], PLACES)];
  const moved = homes.flatMap(({ root }) => attempt(() => databaseFolder(host, root)) ?? []);
  return [...homes, ...sitesAt(moved, DATABASE_PLACES).map((site) => ({ ...site, onlyPlaces: true }))];
}

/** Throws if `config.toml` may move the databases and cannot be read. */
export function databaseFolder(host: Host, root: string): string {
  const config = ifPresent(() => readText(path.join(root, 'config.toml')));
  const named = config?.includes('sqlite_home') ? parse(config).sqlite_home : undefined;
  if (typeof named === 'string') return named.startsWith('~') ? expandHome(host, named) : path.resolve(root, named);
  const hasOwn = entriesOf(root).some((entry) => /state_\d+\.sqlite$/.test(entry));
  return host.env.CODEX_SQLITE_HOME && !hasOwn ? path.resolve(host.env.CODEX_SQLITE_HOME) : root;
}

/** The files of a database, such as `state`, by the version in their names, newest first. */
export function databasesOf(host: Host, root: string, name: string): { path: string; version: number }[] {
  const pattern = new RegExp(`^${name}_(\\d+)\\.sqlite$`);
  return entriesOf(databaseFolder(host, root))
    .map((file) => ({ path: file, version: Number(pattern.exec(path.basename(file))?.[1]) }))
    .filter(({ version }) => version >= 0)
    .sort((a, b) => b.version - a.version);
}
