import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { errorCode } from '../model/errors.ts';
import { ifPresent, resolvedPath, stampOf } from './files.ts';
import { connect, type Database } from './sqlite.ts';

type Read<T> = (database: Database) => T;

const ATTEMPTS = 10;
const ATTEMPTS_BEFORE_LOCKING = 3;
const BUSY_MS = 500;
/** The editors' SQLite binding waits a second for a lock, and then fails the write. */
const LONGEST_LOCK_MS = 250;
/** File times move in steps of up to this, so a second write so soon after the first may not show. */
const CLOCK_TICK_MS = 16;
/** What a reader that may write nothing gets while an agent commits, or just opens or closes the database. */
const MET_A_WRITER = /^SQLITE_(READONLY|CORRUPT|CANTOPEN|IOERR)/;
/** A fault in a file that has been untouched for longer is no writer's doing. */
const WRITER_NEAR_MS = 5000;
const LARGEST_COPY = 1e9;
const AGENT_REPAIRS = 'the agent repairs that when it next starts';

function readWith<T>(file: string, uriQuery: string, read: Read<T>): T {
  // Windows keeps a second copy of the environment for C code, which may not have the variable that allows URIs.
  const name =
    process.platform === 'win32'
      ? path.toNamespacedPath(file)
      : `${pathToFileURL(file).href}?${uriQuery}`;
  const database = connect(name, { readonly: true, fileMustExist: true, timeout: BUSY_MS });
  try {
    return read(database);
  } finally {
    database.close();
  }
}

const readSnapshot = <T>(file: string, read: Read<T>): T =>
  readWith(file, 'mode=ro&readonly_shm=1', (database) => database.transaction(read)(database));

/** Throws if the writer died in its commit. */
const waitForCommit = (file: string): unknown =>
  readSnapshot(file, (database) => database.pragma('schema_version'));

const statOf = (file: string): fs.Stats | undefined => fs.statSync(file, { throwIfNoEntry: false });

const hasWriter = (file: string): boolean =>
  [file, `${file}-wal`].some((name) => Date.now() - (statOf(name)?.mtimeMs ?? 0) < WRITER_NEAR_MS);

/** SQLite reads a write-ahead log only through an index, and would make that beside it. So it gets a private copy to work on. */
function readCopy<T>(file: string, read: Read<T>): { result: T } | undefined {
  const stamps = (): string =>
    ['', '-wal']
      .map((suffix) => statOf(file + suffix))
      .map((stats) => stats && stampOf(stats))
      .join();
  const before = stamps();
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'agent-storage-'));
  try {
    const copy = path.join(folder, 'copy');
    for (const suffix of ['', '-wal']) {
      ifPresent(() => fs.copyFileSync(file + suffix, copy + suffix, fs.constants.COPYFILE_FICLONE));
    }
    return stamps() === before ? { result: readWith(copy, 'mode=ro', read) } : undefined;
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

/** Undefined if a write may have torn what was read. */
function readOnce<T>(
  file: string,
  read: Read<T>,
  mayLock: boolean,
  mayCopy: boolean,
): { result: T } | undefined {
  const logBytes = statOf(`${file}-wal`)?.size;
  if (logBytes !== undefined && fs.existsSync(`${file}-shm`)) {
    return { result: readSnapshot(file, read) };
  }
  if (logBytes && mayCopy && logBytes + fs.statSync(file).size <= LARGEST_COPY) {
    return readCopy(file, read);
  }
  if (logBytes) {
    throw Object.assign(new Error(`its write-ahead log has no index; ${AGENT_REPAIRS}`), {
      code: 'SQLITE_CANTOPEN',
    });
  }
  // With no log a reader's lock holds up the writer, so a lock is the last resort, for a read that has just proved short.
  const before = fs.statSync(file);
  const wasAtRest = Math.abs(Date.now() - before.mtimeMs) > CLOCK_TICK_MS;
  if (statOf(`${file}-journal`)?.size) waitForCommit(file);
  const start = Date.now();
  const result = readWith(file, 'immutable=1', read);
  if (wasAtRest && stampOf(before) === stampOf(fs.statSync(file))) return { result };
  return mayLock && Date.now() - start < LONGEST_LOCK_MS
    ? { result: readSnapshot(file, read) }
    : undefined;
}

/**
 * Reads one state of an agent's database and changes no file, not even its `-shm`. `read` may be called several times.
 * `SQLITE_USE_URI` must have been set on the main thread. `mayCopy` is for a database that holds no login.
 */
export function readDatabase<T>(link: string, read: Read<T>, { mayCopy = false } = {}): T {
  // SQLite keeps the log beside the file that a link leads to.
  const file = resolvedPath(link);
  for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
    try {
      const untorn = readOnce(file, read, attempt >= ATTEMPTS_BEFORE_LOCKING, mayCopy);
      if (untorn) return untorn.result;
    } catch (error) {
      if (errorCode(error) === 'SQLITE_READONLY_ROLLBACK') {
        throw new Error(`a write to it was interrupted; ${AGENT_REPAIRS}`, { cause: error });
      }
      if (attempt === ATTEMPTS || !MET_A_WRITER.test(errorCode(error) ?? '') || !hasWriter(file)) {
        throw error;
      }
    }
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, CLOCK_TICK_MS + 1);
  }
  throw new Error('the agent is writing to it without a pause');
}
