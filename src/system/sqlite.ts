import path from 'node:path';
import Sqlite from 'better-sqlite3';
import { errorCode, reasonOf } from '../model/errors.ts';

export type Database = Sqlite.Database;

const BUSY_MS = 10_000;

/** On Windows, `name` must be a namespaced path to get past 260 characters. */
export function connect(name: string, options: Sqlite.Options): Database {
  try {
    return new Sqlite(name, options);
  } catch (error) {
    throw errorCode(error) === 'ERR_DLOPEN_FAILED'
      ? new Error(`SQLite could not be loaded on this system (${reasonOf(error)})`, {
          cause: error,
        })
      : error;
  }
}

export function openForWriting(file: string): Database & Disposable {
  const database = connect(path.toNamespacedPath(file), { fileMustExist: true, timeout: BUSY_MS });
  return Object.assign(database, { [Symbol.dispose]: () => void database.close() });
}

export const columnsOf = (database: Database, table: string): string[] =>
  database.prepare<[string], string>('SELECT name FROM pragma_table_info(?)').pluck().all(table);

export const tablesOf = (database: Database): string[] =>
  database.prepare<[], string>("SELECT name FROM sqlite_master WHERE type = 'table'").pluck().all();
