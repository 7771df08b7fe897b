import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { getOrAdd } from '../../model/collections.ts';
import { reasonOf } from '../../model/errors.ts';
import type { StoreFact } from '../../model/inventory.ts';
import { attempt } from '../../system/files.ts';
import { readDatabase } from '../../system/sqlite-read.ts';
import { type Database, tablesOf } from '../../system/sqlite.ts';
import type { FoundSession, Listing } from '../backend.ts';
import { titleFrom } from '../shared/titles.ts';
import { workspacePath, workspaceStorage } from './workspaces.ts';

interface Header {
  id: string;
  title: string | null;
  project: string | null;
  workspaceId: string | null;
  updated: number | null;
  parentId: string | null;
  archived: number | null;
}

const PER_CHAT = [
  'bubbleId',
  'checkpointId',
  'messageRequestContext',
  'ofsContent',
  'codeBlockPartialInlineDiffFates',
  'codeBlockDiff',
];
const SHARED = ['agentKv:', 'composer.content.'];
/** Each read is kept short, since a long one can hold up Cursor's own writes. */
const CHATS_PER_READ = 200;
const ROWS_PER_READ = 20_000;

/** The columns of a header, taken from the JSON text `json` by SQLite, so that no whole chat is loaded here. */
const headerColumns = (json: string): string => `
  substr(coalesce(nullif(${json} ->> '$.name', ''), ${json} ->> '$.subtitle'), 1, 200) AS title,
  ${json} ->> '$.workspaceIdentifier.uri.fsPath' AS project, ${json} ->> '$.subagentInfo.parentComposerId' AS parentId,
  coalesce(nullif(${json} ->> '$.lastUpdatedAt', 0), ${json} ->> '$.createdAt') AS updated`;
const VALUE = 'CAST(value AS TEXT)';

/** Only ever these two keys of ItemTable: others hold Cursor's tokens. */
function headersInItem(
  database: Database,
  key: 'composer.composerHeaders' | 'composer.composerData',
): Header[] {
  const list = `(SELECT ${VALUE} FROM ItemTable WHERE key = ? AND json_valid(${VALUE}))`;
  const columns = `value ->> '$.composerId' AS id, value ->> '$.workspaceIdentifier.id' AS workspaceId, value ->> '$.isArchived' AS archived`;
  return database
    .prepare<[string], Header>(
      `SELECT ${columns}, ${headerColumns('value')} FROM json_each(${list}, '$.allComposers') WHERE type = 'object'`,
    )
    .all(key);
}

function globalHeaders(database: Database): Header[] {
  const json = `iif(json_valid(${VALUE}), ${VALUE}, '{}')`;
  const query = `SELECT composerId AS id, workspaceId, isArchived AS archived, ${headerColumns(json)} FROM composerHeaders`;
  const table = tablesOf(database).includes('composerHeaders')
    ? database.prepare<[], Header>(query).all()
    : [];
  return [...table, ...headersInItem(database, 'composer.composerHeaders')];
}

function workspaceHeaders({ root, files }: Listing): Header[] {
  return files
    .filter(
      (file) =>
        path.basename(file.path) === 'state.vscdb' &&
        path.dirname(path.dirname(file.path)) === workspaceStorage(root),
    )
    .flatMap((file) =>
      (
        attempt(() =>
          readDatabase(file.path, (database) => headersInItem(database, 'composer.composerData')),
        ) ?? []
      ).map((header) => ({
        ...header,
        workspaceId: path.basename(path.dirname(file.path)),
      })),
    );
}

/** The keys that start with a prefix are those from it up to this. LIKE would scan the table. */
const pastPrefix = (prefix: string): string =>
  prefix.slice(0, -1) + String.fromCharCode(prefix.charCodeAt(prefix.length - 1) + 1);

function measure(
  database: Database,
  ids: string[],
  headers: Map<string, Header>,
): { header: Header; bytes: number }[] {
  const sizeOf = database
    .prepare<[string, string], number>(
      'SELECT total(octet_length(value)) FROM cursorDiskKV WHERE key >= ? AND key < ?',
    )
    .pluck();
  const bare = database.prepare<[string], Header>(
    `SELECT ${headerColumns(VALUE)} FROM cursorDiskKV WHERE key = ? AND json_valid(${VALUE})`,
  );
  return ids.flatMap((id) => {
    const [bubbles, ...others] = PER_CHAT.map((kind) =>
      sizeOf.get(`${kind}:${id}:`, `${kind}:${id};`)!,
    );
    if (bubbles === 0) return [];
    const bytes = others.reduce(
      (total, size) => total + size,
      bubbles + sizeOf.get(`composerData:${id}`, `composerData:${id} `)!,
    );
    return [
      { header: headers.get(id) ?? ({ ...bare.get(`composerData:${id}`), id } as Header), bytes },
    ];
  });
}

function sharedBytes(file: string): number {
  const page = `SELECT max(key) AS last, total(size) AS bytes FROM (SELECT key, octet_length(value) AS size FROM cursorDiskKV WHERE key > ? AND key < ? ORDER BY key LIMIT ${ROWS_PER_READ})`;
  let total = 0;
  for (const prefix of SHARED) {
    for (let after: string | null = prefix; after !== null;) {
      const from: string = after;
      const read = readDatabase(file, (database) =>
        database
          .prepare<string[], { last: string | null; bytes: number }>(page)
          .get(from, pastPrefix(prefix))!,
      );
      total += read.bytes;
      after = read.last;
    }
  }
  return total;
}

async function readChats(
  file: string,
  listing: Listing,
): Promise<{ sessions: FoundSession[]; facts: StoreFact[] }> {
  const { known, ids, freeBytes } = readDatabase(file, (database) => ({
    known: globalHeaders(database),
    ids: database
      .prepare<[], string>(
        "SELECT substr(key, 14) FROM cursorDiskKV WHERE key > 'composerData:' AND key < 'composerData;'",
      )
      .pluck()
      .all(),
    freeBytes:
      Number(database.pragma('freelist_count', { simple: true })) *
      Number(database.pragma('page_size', { simple: true })),
  }));
  const headers = new Map<string, Header>();
  for (const header of known) if (!headers.has(header.id)) headers.set(header.id, header);
  if (ids.some((id) => !headers.has(id))) {
    for (const header of workspaceHeaders(listing)) {
      if (!headers.has(header.id)) headers.set(header.id, header);
    }
  }
  const all = [...new Set([...headers.keys(), ...ids])];
  const projects = new Map<string, string | null>();
  const sessions: FoundSession[] = [];
  for (let first = 0; first < all.length; first += CHATS_PER_READ) {
    for (const { header, bytes } of readDatabase(file, (database) =>
      measure(database, all.slice(first, first + CHATS_PER_READ), headers),
    )) {
      const { id, workspaceId, parentId } = header;
      sessions.push({
        id,
        path: file,
        title: titleFrom(header.title),
        project:
          header.project ??
          (workspaceId
            ? getOrAdd(
                projects,
                workspaceId,
                () => workspacePath(listing.root, workspaceId) ?? null,
              )
            : null),
        lastUsed: Number(header.updated) || 0,
        bytes,
        origin: parentId ? 'subagent' : 'editor',
        parentId,
        archived: Boolean(header.archived),
        transcripts: [],
      });
    }
    await setImmediate();
  }
  const facts = [
    { label: 'Blobs shared between chats', bytes: sharedBytes(file) },
    { label: 'Free pages in the chat database', bytes: freeBytes },
  ];
  return { sessions, facts: facts.filter((fact) => fact.bytes > 0) };
}

export async function listEditorChats(listing: Listing): Promise<FoundSession[]> {
  const file = path.join(listing.root, 'User', 'globalStorage', 'state.vscdb');
  const [database, log] = [file, `${file}-wal`].map((name) =>
    listing.files.find((found) => found.path === name),
  );
  if (!database) return [];
  try {
    const { sessions, facts } = await listing.remember(
      { path: database.path, stamp: `${database.stamp} ${log?.stamp}` },
      () => readChats(file, listing),
    );
    listing.facts.push(...facts);
    return sessions;
  } catch (error) {
    listing.problems.push({
      path: file,
      reason: `Its chats cannot be listed (${reasonOf(error)}).`,
    });
    return [];
  }
}
