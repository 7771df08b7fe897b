import { createHash, hash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { fill } from '../../jsonl/byte-source.ts';
import { lengthOf, type Span } from '../../jsonl/outline.ts';
import { openSource } from '../../jsonl/source.ts';
import { countWhile, sum } from '../../model/collections.ts';
import { refusals } from '../../model/refusals.ts';
import { OpenFile } from '../../system/files.ts';
import type { ProgressMeter } from '../../system/progress-meter.ts';
import type { ContentName } from '../../transcript/content-name.ts';
import { roomFor } from '../room.ts';

const LONGEST_REMEMBERED = 64 << 10;
const ARENA_BYTES = 4 << 20;

const scratch = Buffer.allocUnsafeSlow(256 << 10);

/** A stretch of a compressed transcript, and where it lies in the spool. */
interface Spooled extends Span {
  at: number;
}

function merged(spans: Iterable<Span>): Span[] {
  const runs: Span[] = [];
  for (const { start, end } of [...spans].sort((a, b) => a.start - b.start)) {
    const last = runs.at(-1);
    if (last && start <= last.end) last.end = Math.max(last.end, end);
    else runs.push({ start, end });
  }
  return runs;
}

/** Chosen stretches of a transcript, to be read in any order. */
export class Excerpts implements Disposable {
  private readonly file: OpenFile;
  private readonly spooled: Spooled[] | undefined;
  private readonly memory = new Map<number, Buffer>();
  private arena = Buffer.alloc(0);
  private arenaUsed = 0;

  private constructor(file: OpenFile, spooled?: Spooled[]) {
    this.file = file;
    this.spooled = spooled;
  }

  /** A compressed file cannot be read out of order, so just these stretches are copied to a file that has no name. */
  static async open(
    transcript: string,
    compressed: boolean,
    spans: () => Iterable<Span>,
    meter: ProgressMeter,
  ): Promise<Excerpts> {
    if (!compressed) return new Excerpts(new OpenFile(transcript, 'r'));
    const name = path.join(path.dirname(transcript), '.agent-storage-spool.tmp');
    fs.rmSync(name, { force: true }); // Left, empty, by a run that died before it could unlink it.
    const excerpts = new Excerpts(new OpenFile(name, 'wx+'), []);
    try {
      fs.unlinkSync(name);
      await excerpts.spool(transcript, merged(spans()), meter);
      return excerpts;
    } catch (error) {
      excerpts[Symbol.dispose]();
      fs.rmSync(name, { force: true });
      throw error;
    }
  }

  /** Fills `target` from an offset in the transcript's content. */
  read(target: Uint8Array, offset: number): void {
    if (target.length === 0) return;
    if (
      fs.readSync(this.file.descriptor, target, 0, target.length, this.positionOf(offset)) <
      target.length
    ) {
      throw refusals.changedMeanwhile();
    }
  }

  bytes(span: Span): Buffer {
    const bytes = Buffer.allocUnsafe(lengthOf(span));
    this.read(bytes, span.start);
    return bytes;
  }

  /** A short stretch from memory, good until the next call, since a history names the same ones again and again. */
  remembered(span: Span): Buffer | undefined {
    if (lengthOf(span) > LONGEST_REMEMBERED) return undefined;
    let bytes = this.memory.get(span.start);
    if (bytes?.length === lengthOf(span)) return bytes;
    if (this.arenaUsed + lengthOf(span) > ARENA_BYTES) {
      this.memory.clear();
      this.arenaUsed = 0;
    }
    // It grows as needed, since most sessions are small. What is remembered stays valid in the arena before.
    if (this.arenaUsed + lengthOf(span) > this.arena.length) {
      this.arena = Buffer.allocUnsafeSlow(
        Math.min(ARENA_BYTES, 4 * (this.arenaUsed + lengthOf(span))),
      );
    }
    bytes = this.arena.subarray(this.arenaUsed, this.arenaUsed + lengthOf(span));
    this.arenaUsed += bytes.length;
    this.read(bytes, span.start);
    this.memory.set(span.start, bytes);
    return bytes;
  }

  name(span: Span): ContentName {
    const partFrom = (offset: number): Buffer => {
      const bytes = scratch.subarray(0, span.end - offset);
      this.read(bytes, offset);
      return bytes;
    };
    if (lengthOf(span) <= scratch.length) {
      return `${hash('sha256', partFrom(span.start), 'base64url')}:${lengthOf(span)}`;
    }
    const hasher = createHash('sha256');
    for (let offset = span.start; offset < span.end; offset += scratch.length) {
      hasher.update(partFrom(offset));
    }
    return `${hasher.digest('base64url')}:${lengthOf(span)}`;
  }

  [Symbol.dispose](): void {
    this.file[Symbol.dispose]();
  }

  private async spool(transcript: string, runs: Span[], meter: ProgressMeter): Promise<void> {
    const room = await roomFor(path.dirname(transcript), sum(runs, lengthOf));
    const buffer = Buffer.allocUnsafe(scratch.length);
    using source = openSource(transcript, true);
    let position = 0;
    let at = 0;
    for (const run of runs) {
      room.require(lengthOf(run));
      await source.skip(run.start - position);
      for (position = run.start; position < run.end;) {
        const count = await fill(source, buffer.subarray(0, run.end - position));
        if (count === 0) throw refusals.changedMeanwhile();
        this.file.write(buffer.subarray(0, count));
        position += count;
        await meter.advance(count);
      }
      this.spooled!.push({ ...run, at });
      at += lengthOf(run);
    }
  }

  private positionOf(offset: number): number {
    const runs = this.spooled;
    if (!runs) return offset;
    const run = runs[countWhile(runs, ({ start }) => start <= offset) - 1];
    return run.at + offset - run.start;
  }
}
