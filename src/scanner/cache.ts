import { hash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import v8 from 'node:v8';
import zlib from 'node:zlib';
import type { Remember } from '../agents/agent.ts';
import { attempt, entriesOf, replaceFile } from '../system/files.ts';
import { type Host, ownFolders } from '../system/host.ts';

/** Set by the build to a hash of the sources, so that no version reads what other code worked out. */
const BUILD = process.env.AGENT_STORAGE_BUILD;
const MOST_BYTES = 256 << 20;

const fileOf = (host: Host, name: string): string => path.join(ownFolders(host).cache, `${hash('sha256', `${BUILD}\n${name}`).slice(0, 32)}.bin`);

/** Undefined when there is none, or it is damaged. */
export const readCached = <T>(host: Host, name: string): T | undefined =>
  attempt(() => {
    const bytes = fs.readFileSync(fileOf(host, name));
    const content = bytes.subarray(0, -4);
    return zlib.crc32(content) === bytes.readUInt32LE(content.length) ? (v8.deserialize(content) as T) : undefined;
  });

/** A full or read-only disk only makes the next run slower. */
export function writeCached(host: Host, name: string, value: unknown): void {
  attempt(() => {
    const content = v8.serialize(value);
    const checksum = Buffer.alloc(4);
    checksum.writeUInt32LE(zlib.crc32(content));
    replaceFile(fileOf(host, name), [content, checksum], { sync: false });
  });
}

/** Removes the files that were written longest ago, until the cache fits its bound. */
export function boundCache(host: Host): void {
  const files = entriesOf(ownFolders(host).cache).flatMap((file) => attempt(() => ({ file, stats: fs.lstatSync(file) })) ?? []);
  let bytes = 0;
  for (const { file, stats } of files.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)) {
    if (/\.bin(\.\d+\.tmp)?$/.test(file) && (bytes += stats.size) > MOST_BYTES) attempt(() => fs.unlinkSync(file));
  }
}

/** A result for each file of a store, kept until the file changes. */
export class FileCache {
  private readonly host: Host;
  private readonly name: string;
  private loaded: Map<string, [stamp: string, value: unknown]> | undefined;
  private isChanged = false;

  constructor(host: Host, kind: string, root: string) {
    this.host = host;
    this.name = `${kind}\n${root}`;
  }

  private get entries(): Map<string, [string, unknown]> {
    return (this.loaded ??= readCached(this.host, this.name) ?? new Map());
  }

  get<T>(file: string, stamp: string): { value: T } | undefined {
    const entry = this.entries.get(file);
    return entry?.[0] === stamp ? { value: entry[1] as T } : undefined;
  }

  set(file: string, stamp: string, value: unknown): void {
    this.entries.set(file, [stamp, value]);
    this.isChanged = true;
  }

  readonly remember: Remember = async <T>({ path: file, stamp }: { path: string; stamp: string }, read: (path: string) => Promise<T>) => {
    const known = this.get<T>(file, stamp);
    if (known) return known.value;
    const value = await read(file);
    this.set(file, stamp, value);
    return value;
  };

  /** Forgets the files that are no longer there. */
  save(present: () => Iterable<{ path: string }>): void {
    if (!this.isChanged) return;
    const paths = new Set(Array.from(present(), (file) => file.path));
    for (const file of this.entries.keys()) if (!paths.has(file)) this.entries.delete(file);
    writeCached(this.host, this.name, this.entries);
    boundCache(this.host);
    this.isChanged = false;
  }
}
