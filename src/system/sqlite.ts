import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import Sqlite from 'better-sqlite3';
import { errorCode, reasonOf } from '../model/refusal.ts';
import { ifPresent, stampOf } from './files.ts';

export type Database = Sqlite.Database;

const READ_ATTEMPTS = 3;
const BUSY_MS = { read: 500, write: 10_000 };

/** On Windows, `name` must be a namespaced path to get past 260 characters. */
function connect(name: string, options: Sqlite.Options): Database {
  try {
    return new Sqlite(name, options);
  } catch (error) {
    throw errorCode(error) === 'ERR_DLOPEN_FAILED' ? new Error(`SQLite could not be loaded on this system (${reasonOf(error)})`, { cause: error }) : error;
  }
}

function use<T>(database: Database, work: (database: Database) => T): T {
  try {
    return work(database);
  } finally {
    database.close();
  }
}

/**
 * Reads an agent's database and changes no file, not even its `-shm`.
 * `SQLITE_USE_URI` must have been set on the main thread.
 */
export function readDatabase<T>(file: string, read: (database: Database) => T): T {
  const open = (query: string): Database => {
    const options = { readonly: true, fileMustExist: true, timeout: BUSY_MS.read };
    // Windows keeps a second copy of the environment for C code, which may not have the variable.
    return connect(process.platform === 'win32' ? path.toNamespacedPath(file) : `${pathToFileURL(file).href}?${query}`, options);
  };
  for (let attempt = 1; ; attempt++) {
    const log = ifPresent(() => fs.statSync(`${file}-wal`));
    if (log && fs.existsSync(`${file}-shm`)) return use(open('mode=ro&readonly_shm=1'), read);
    if (log?.size) throw new Error('its write-ahead log has no index; the agent repairs that when it next starts');
    // With no log the file is read without locks, so that we never hold up a writer. Then it must not have changed.
    const stamp = stampOf(fs.statSync(file));
    const isSettled = (): boolean => attempt === READ_ATTEMPTS || stamp === stampOf(fs.statSync(file));
    try {
      const result = use(open('immutable=1'), read);
      if (isSettled()) return result;
    } catch (error) {
      if (isSettled()) throw error;
    }
  }
}

export function openForWriting(file: string): Database & Disposable {
  const database = connect(path.toNamespacedPath(file), { fileMustExist: true, timeout: BUSY_MS.write });
  return Object.assign(database, { [Symbol.dispose]: () => void database.close() });
}

export const columnsOf = (database: Database, table: string): string[] =>
  database.prepare<[string], string>('SELECT name FROM pragma_table_info(?)').pluck().all(table);

export const tablesOf = (database: Database): string[] =>
  database.prepare<[], string>("SELECT name FROM sqlite_master WHERE type = 'table'").pluck().all();
