import fs from 'node:fs';
import path from 'node:path';
import Sqlite from 'better-sqlite3';

/** A `state.vscdb` in Cursor's schema, open for more writes. */
export function cursorDatabase(file, journalMode = 'wal') {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  const database = new Sqlite(file, { timeout: 0 });
  database.pragma(`journal_mode = ${journalMode}`);
  database.exec(`
    CREATE TABLE ItemTable (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
    CREATE TABLE cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB);
    CREATE TABLE composerHeaders (composerId TEXT PRIMARY KEY, workspaceId TEXT, createdAt INTEGER, lastUpdatedAt INTEGER,
      isArchived INTEGER, isSubagent INTEGER, recency INTEGER, checkpointAt INTEGER, value TEXT)`);
  const insert = (table) => {
    const statement = database.prepare(`INSERT INTO ${table} VALUES (?, ?)`);
    return (key, value) =>
      statement.run(
        key,
        typeof value === 'string' || Buffer.isBuffer(value) ? value : JSON.stringify(value),
      );
  };
  const [item, row] = [insert('ItemTable'), insert('cursorDiskKV')];
  const header = database.prepare(
    'INSERT INTO composerHeaders (composerId, workspaceId, isArchived, value) VALUES (?, ?, ?, ?)',
  );
  return {
    database,
    item,
    row,
    /** A chat with these bubbles. Without `inTable`, no header lists it. */
    chat(id, fields, bubbles, { inTable = true, workspaceId = 'empty-window', archived = 0 } = {}) {
      row(`composerData:${id}`, { composerId: id, ...fields });
      bubbles.forEach((bubble, i) => row(`bubbleId:${id}:${i}`, bubble));
      if (inTable)
        header.run(
          id,
          workspaceId,
          archived,
          JSON.stringify({ type: 'head', composerId: id, ...fields }),
        );
    },
  };
}

/** Rows for these rollouts in an index of Codex's schema. */
export function codexIndex(root, rows) {
  const database = new Sqlite(path.join(root, 'state_5.sqlite'));
  database.exec(`
    CREATE TABLE threads (id TEXT PRIMARY KEY, rollout_path TEXT, title TEXT, name TEXT, cwd TEXT, source TEXT, updated_at_ms INTEGER, is_pinned INTEGER, thread_section_id TEXT);
    CREATE TABLE thread_spawn_edges (parent_thread_id TEXT, child_thread_id TEXT PRIMARY KEY)`);
  const thread = database.prepare('INSERT INTO threads VALUES (?, ?, ?, NULL, ?, ?, ?, ?, ?)');
  const edge = database.prepare('INSERT INTO thread_spawn_edges VALUES (?, ?)');
  database.transaction(() => {
    for (const {
      id,
      file,
      title = 'Indexed',
      cwd = '/projects/app',
      source = 'vscode',
      updated = 0,
      pinned = 0,
      section = null,
      parent,
    } of rows) {
      thread.run(id, file, title, cwd, source, updated, pinned, section);
      if (parent) edge.run(parent, id);
    }
  })();
  database.close();
}
