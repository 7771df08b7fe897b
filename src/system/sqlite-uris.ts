/** better-sqlite3 takes `file:` URIs only with this in the real environment, which a worker thread cannot change. */
export function allowSqliteUris(): void {
  process.env.SQLITE_USE_URI = '1';
}
