import path from 'node:path';
import * as v from 'valibot';
import { readJson } from '../../../system/files.ts';
import type { Host } from '../../../system/host.ts';
import { readDatabase } from '../../../system/sqlite-read.ts';
import { columnsOf, type Database, tablesOf } from '../../../system/sqlite.ts';
import { readIfExists } from '../../../system/volumes.ts';
import { databasesOf } from './layout.ts';

export interface ThreadRow {
  id: string;
  /** The end of `rollout_path`, which tells the thread's current rollout, unless that has the thread's own id. */
  rollout: string | null;
  title: string | null;
  cwd: string | null;
  source: string | null;
  originator: string | null;
  updated: number | null;
  pinned: number | null;
  parentId: string | null;
}

const PINNED_SECTION = '01984de2-8f74-7c91-a3b2-5c5e937cf318';

const NEWEST_INDEX = 5;

/** SQL for what differs between versions: columns and tables come and go. */
function dialectOf(database: Database): {
  column(name: string): string;
  parent: string;
  isPinned: string;
} {
  const columns = new Set(columnsOf(database, 'threads'));
  const tables = tablesOf(database);
  const column = (name: string): string => (columns.has(name) ? `t.${name}` : 'NULL');
  const pinnedSections = tables.includes('thread_sections')
    ? ` UNION SELECT id FROM thread_sections WHERE name = 'Pinned'`
    : '';
  return {
    column,
    parent: tables.includes('thread_spawn_edges')
      ? '(SELECT parent_thread_id FROM thread_spawn_edges WHERE child_thread_id = t.id)'
      : 'NULL',
    isPinned: `(${column('is_pinned')} OR ${column('thread_section_id')} IN (SELECT '${PINNED_SECTION}'${pinnedSections}))`,
  };
}

function selectThreads(database: Database): ThreadRow[] {
  const { column, parent, isPinned } = dialectOf(database);
  const text = (name: string): string => `nullif(substr(${column(name)}, 1, 200), '')`;
  return database
    .prepare<[], ThreadRow>(
      `SELECT t.id, iif(instr(t.rollout_path, '-' || t.id || '.jsonl'), NULL, substr(t.rollout_path, -84)) AS rollout,
              coalesce(${text('name')}, ${text('title')}, ${text('preview')}) AS title,
              ${column('cwd')} AS cwd, ${column('source')} AS source, ${column('originator')} AS originator,
              coalesce(${column('updated_at_ms')}, ${column('updated_at')} * 1000) AS updated, ${parent} AS parentId, ${isPinned} AS pinned
       FROM threads t`,
    )
    .all();
}

export const stateDatabase = (
  host: Host,
  root: string,
): { path: string; version: number } | undefined => databasesOf(host, root, 'state')[0];

/** Codex itself sometimes leaves a write-ahead log without its index file. */
export const readCodexDatabase = <T>(file: string, read: (database: Database) => T): T =>
  readDatabase(file, read, { mayCopy: true });

export const readThreads = (file: string): Map<string, ThreadRow> =>
  new Map(readCodexDatabase(file, selectThreads).map((row) => [row.id, row]));

/** Where the index says that a thread is. */
export interface IndexedThread {
  id: string;
  path: string;
  historyMode: string | null;
  parentId: string | null;
}

/** Empty for a home with no index. Throws if it cannot be read. */
export function readIndexedThreads(host: Host, root: string): IndexedThread[] {
  const file = stateDatabase(host, root)?.path;
  if (!file) return [];
  return readCodexDatabase(file, (database) => {
    const { column, parent } = dialectOf(database);
    const query = `SELECT t.id, coalesce(t.rollout_path, '') AS path, ${column('history_mode')} AS historyMode, ${parent} AS parentId FROM threads t`;
    return database.prepare<[], IndexedThread>(query).all();
  });
}

const DesktopState = v.object({ 'pinned-thread-ids': v.optional(v.array(v.string())) });

/** The desktop app's own pins. Throws if they cannot be read. */
export const desktopPins = (root: string): Set<string> =>
  new Set(
    v.parse(
      DesktopState,
      readIfExists(path.join(root, '.codex-global-state.json'), readJson) ?? {},
    )['pinned-thread-ids'],
  );

/** Throws if there may be pins that we cannot read. */
export function readPins(host: Host, root: string): string[] {
  const index = stateDatabase(host, root);
  if (index && index.version > NEWEST_INDEX) throw new Error(`${index.path} is newer than we know`);
  const selectPinned = (database: Database): string[] =>
    database
      .prepare<[], string>(`SELECT id FROM threads t WHERE ${dialectOf(database).isPinned}`)
      .pluck()
      .all();
  return [...(index ? readCodexDatabase(index.path, selectPinned) : []), ...desktopPins(root)];
}
