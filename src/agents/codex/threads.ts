import path from 'node:path';
import * as v from 'valibot';
import { ifPresent, readJson } from '../../system/files.ts';
import type { Host } from '../../system/host.ts';
import { readDatabase } from '../../system/sqlite-read.ts';
import { columnsOf, type Database, tablesOf } from '../../system/sqlite.ts';
import { databasesOf } from './homes.ts';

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

function selectThreads(database: Database): ThreadRow[] {
  const columns = new Set(columnsOf(database, 'threads'));
  const tables = tablesOf(database);
  // Columns come and go between versions.
  const column = (name: string): string => (columns.has(name) ? `t.${name}` : 'NULL');
  const text = (name: string): string => `nullif(substr(${column(name)}, 1, 200), '')`;
  const pinnedSections = tables.includes('thread_sections') ? ` UNION SELECT id FROM thread_sections WHERE name = 'Pinned'` : '';
  const parent = tables.includes('thread_spawn_edges') ? '(SELECT parent_thread_id FROM thread_spawn_edges WHERE child_thread_id = t.id)' : 'NULL';
  return database
    .prepare<[], ThreadRow>(
      `SELECT t.id, iif(instr(t.rollout_path, '-' || t.id || '.jsonl'), NULL, substr(t.rollout_path, -84)) AS rollout,
              coalesce(${text('name')}, ${text('title')}, ${text('preview')}) AS title,
              ${column('cwd')} AS cwd, ${column('source')} AS source, ${column('originator')} AS originator,
              coalesce(${column('updated_at_ms')}, ${column('updated_at')} * 1000) AS updated, ${parent} AS parentId,
              ${column('is_pinned')} OR ${column('thread_section_id')} IN (SELECT '${PINNED_SECTION}'${pinnedSections}) AS pinned
       FROM threads t`,
    )
    .all();
}

export const stateDatabase = (host: Host, root: string): { path: string; version: number } | undefined => databasesOf(host, root, 'state')[0];

export const readThreads = (file: string): Map<string, ThreadRow> =>
  new Map(readDatabase(file, selectThreads).map((row) => [row.id, row]));

const DesktopState = v.object({ 'pinned-thread-ids': v.optional(v.array(v.string())) });

/** The desktop app's own pins. Throws if they cannot be read. */
export const desktopPins = (root: string): Set<string> =>
  new Set(v.parse(DesktopState, ifPresent(() => readJson(path.join(root, '.codex-global-state.json'))) ?? {})['pinned-thread-ids']);
