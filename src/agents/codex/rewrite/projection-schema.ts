import { refusals } from '../../../model/refusals.ts';
import type { Host } from '../../../system/host.ts';
import { columnsOf, type Database, tablesOf } from '../../../system/sqlite.ts';
import { databasesOf } from '../home/layout.ts';

/** Every column that Codex has had, up to 0.177. Another one may hold an offset that we would leave wrong. */
const KNOWN_COLUMNS: Record<string, string | undefined> = {
  thread_history_projection_state: 'thread_id next_rollout_byte_offset next_rollout_ordinal',
  thread_turns: `thread_id turn_id rollout_ordinal status error_json started_at completed_at duration_ms first_user_item_id final_agent_item_id
    rollout_byte_offset rollout_end_ordinal rollout_end_byte_offset root_turn_id client_turn_id`,
  thread_items:
    'thread_id turn_id item_id rollout_ordinal created_at_ms item_json item_type updated_at_ordinal started_at_ms completed_at_ms',
  thread_realtime_items: 'thread_id item_id rollout_ordinal created_at_ms item_type item_json',
};

/** The projection of a home, if it has one. */
export function projectionFile(host: Host, root: string): string | undefined {
  let databases: ReturnType<typeof databasesOf>;
  try {
    databases = databasesOf(host, root, 'thread_history');
  } catch (error) {
    throw refusals.unreadableProtection(
      `The place of Codex's databases, which config.toml in ${root} may set,`,
      error,
    );
  }
  if (databases.some(({ version }) => version !== 1)) {
    throw refusals.unknownSchema(databases[0].path, 'a newer format');
  }
  return databases[0]?.path;
}

/** The tables that hold a thread's rows. Refuses a schema that we don't know. */
export function knownTables(database: Database, file: string): string[] {
  const tables = tablesOf(database).filter((table) => !/^(_sqlx_|sqlite_)/.test(table));
  for (const table of tables) {
    const known = Object.hasOwn(KNOWN_COLUMNS, table)
      ? KNOWN_COLUMNS[table]!.split(/\s+/)
      : undefined;
    if (!known) throw refusals.unknownSchema(file, `a table "${table}"`);
    const column = columnsOf(database, table).find((name) => !known.includes(name));
    if (column) throw refusals.unknownSchema(file, `a column "${column}"`);
  }
  return tables;
}
