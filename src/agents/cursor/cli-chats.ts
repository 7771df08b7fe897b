import path from 'node:path';
import * as v from 'valibot';
import { sum } from '../../model/collections.ts';
import { reasonOf } from '../../model/errors.ts';
import { attempt, readJson } from '../../system/files.ts';
import { readDatabase } from '../../system/sqlite-read.ts';
import type { FoundSession, Listing } from '../backend.ts';
import { titleFrom } from '../shared/titles.ts';

const Named = v.object({ name: v.optional(v.string()) });
const Meta = v.object({ isSubagent: v.optional(v.boolean()), cwd: v.optional(v.string()) });

async function readName(file: string): Promise<{ name?: string; problem?: string }> {
  const hex = readDatabase(file, (database) =>
    database
      .prepare<[], string>("SELECT CAST(value AS TEXT) FROM meta WHERE key = '0'")
      .pluck()
      .get(),
  );
  return v.parse(Named, hex ? JSON.parse(Buffer.from(hex, 'hex').toString()) : {});
}

export async function listCliChats({ root, files, remember }: Listing): Promise<FoundSession[]> {
  const inChats = files.filter((file) => file.path.startsWith(path.join(root, 'chats', path.sep)));
  const sessions: FoundSession[] = [];
  for (const [folder, inside] of Map.groupBy(inChats, (file) => path.dirname(file.path))) {
    const database = inside.find((file) => path.basename(file.path) === 'store.db');
    if (!database) continue;
    const stamp = inside.map((file) => file.stamp).join();
    const { name, problem } = await remember({ path: database.path, stamp }, readName).catch(
      (error) => ({ name: undefined, problem: reasonOf(error) }),
    );
    const meta = attempt(() => v.parse(Meta, readJson(path.join(folder, 'meta.json'))));
    sessions.push({
      id: path.basename(folder),
      scope: path.dirname(folder),
      path: database.path,
      title: titleFrom(name),
      project: meta?.cwd ?? null,
      lastUsed: Math.max(...inside.map((file) => file.modified)),
      bytes: sum(inside, (file) => file.bytes),
      origin: meta?.isSubagent ? 'subagent' : 'cli',
      transcripts: [],
      problem,
    });
  }
  return sessions;
}
