// How a checked temporary file takes a transcript's place while an agent may be writing to it.
//
// An agent can open the old file, or append to it, between our last look and the rename. Those
// lines would go to a file that has no name, and be lost. So the old file first gets a second,
// hidden name (a hard link), and only then is the temporary file renamed over it. Afterwards
// `clearUp` looks at the old file again. If nothing happened, it goes. If it grew, the new lines
// are appended to the new file. If a program still has it open, it gets its name back and the
// rewrite counts as refused. The journal holds all three names, so `clearUp` also serves after a
// crash. Compress and its Undo change the name, so there the old file is renamed aside instead.
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { FileSource, isCompressed } from '../jsonl/source.ts';
import { errorCode } from '../model/errors.ts';
import { refusals } from '../model/refusals.ts';
import type { Activity } from '../system/activity.ts';
import { ifPresent, inodeOf, isRefusedAsOpen, OpenFile, syncFolder } from '../system/files.ts';
import { unlinkLarge } from './freeing.ts';
import type { JournalEntry } from './journal.ts';

/** An agent that appends by path has the file open for much less than this. */
const WRITE_PAUSES_MS = [20, 100];
const NO_HARD_LINKS = ['EPERM', 'ENOTSUP', 'ENOSYS', 'EISDIR'];

const statOf = (file: string): fs.Stats | undefined => ifPresent(() => fs.lstatSync(file));

function appendRest(source: FileSource, from: number, target: string): void {
  const buffer = Buffer.allocUnsafe(1 << 20);
  source.skip(from);
  let count = source.read(buffer);
  if (count === 0) return;
  using file = new OpenFile(target, 'a');
  for (; count > 0; count = source.read(buffer)) file.write(buffer.subarray(0, count));
  fs.fsyncSync(file.descriptor);
}

async function staysOpen(file: string, activity: Activity): Promise<boolean> {
  for (const pause of WRITE_PAUSES_MS) {
    if (!activity.openFiles().has(file)) return false;
    await sleep(pause);
    activity.forgetOpenFiles();
  }
  return activity.openFiles().has(file);
}

/** Whether the new file is still what the agent reads. After a crash it may have been deleted, archived or migrated. */
function isInPlace({ path: original, target, written }: JournalEntry): boolean {
  if (target !== original && statOf(original)) return false;
  return written?.inode
    ? inodeOf(target) === written.inode
    : (statOf(target)?.size ?? -1) >= (written?.length ?? 0);
}

/** Gives the old file its name back, so that whoever has it open goes on writing to the conversation. */
function rollBack({ path: original, target, oldFile, written }: JournalEntry): void {
  using replacement =
    process.platform !== 'win32' && target === original
      ? ifPresent(() => new FileSource(target))
      : undefined;
  fs.renameSync(oldFile, original);
  if (replacement) appendRest(replacement, written!.length, original);
}

/** What became of the old file. */
export type Release = { wasPutBack: boolean; savedAs?: string };

/** Lets the old file go, unless an agent got at it during the swap. */
async function releaseOld(entry: JournalEntry, activity: Activity): Promise<Release> {
  const { path: original, target, oldFile, oldLength } = entry;
  const old = inodeOf(oldFile);
  if (old === undefined) return { wasPutBack: false };
  // Nothing is ever appended to a compressed file.
  if (old !== inodeOf(original) && !isCompressed(original)) {
    const isHeld = await staysOpen(oldFile, activity);
    const hasGrown = fs.lstatSync(oldFile).size > oldLength;
    if ((isHeld || hasGrown) && !isInPlace(entry)) {
      // Its last lines may be nowhere else, and there is no file left that they are known to fit.
      const savedAs = `${original}.recovered-${Date.now()}`;
      fs.renameSync(oldFile, savedAs);
      return { wasPutBack: false, savedAs };
    }
    if (isHeld || (hasGrown && target !== original)) {
      rollBack(entry);
      return { wasPutBack: true };
    }
    using source = hasGrown ? new FileSource(oldFile) : undefined;
    if (source) appendRest(source, oldLength, original);
  }
  // Without a change of name it is a hard link. A file system that has none may not let an open file go.
  if (target === original) unlinkLarge(oldFile);
  else fs.unlinkSync(oldFile);
  return { wasPutBack: false };
}

/** Removes all that a rewrite leaves beside the conversation, wherever it stopped. `activity` must not have looked before the swap. */
export async function clearUp(entry: JournalEntry, activity: Activity): Promise<Release> {
  const { path: original, target, temp, oldFile, written } = entry;
  if (statOf(temp)) {
    // There was no swap, so the second name is only that, whatever the agent has done since. The temp file proves it, and goes last.
    if (statOf(oldFile)) fs.unlinkSync(oldFile);
    fs.unlinkSync(temp);
    return { wasPutBack: false };
  }
  const release = await releaseOld(entry, activity);
  // Codex reads a plain file in preference to its compressed twin.
  if (written && target !== original && statOf(original) && inodeOf(target) === written.inode) {
    fs.unlinkSync(isCompressed(target) ? target : original);
  }
  return release;
}

function replaceKeepingOld({ path: original, temp, oldFile, oldLength }: JournalEntry): void {
  try {
    fs.linkSync(original, oldFile);
  } catch (error) {
    if (!NO_HARD_LINKS.includes(errorCode(error) ?? '')) throw error;
    // With no second name, the open file is what we look at once more. Windows refuses the rename if anyone has it open.
    using old = process.platform === 'win32' ? undefined : new FileSource(original);
    fs.renameSync(temp, original);
    if (old) appendRest(old, oldLength, original);
    return;
  }
  fs.renameSync(temp, original);
}

/** Puts the verified temp file in the original's place. At every moment one of the two is what the agent reads. `clearUp` must follow. */
export function swap(entry: JournalEntry): void {
  const { path: original, target, temp, oldFile } = entry;
  const folder = path.dirname(original);
  try {
    if (target === original) replaceKeepingOld(entry);
    else {
      fs.renameSync(temp, target);
      syncFolder(folder);
      fs.renameSync(original, oldFile);
    }
  } catch (error) {
    // An agent, a virus scanner or an indexer may have either file open.
    throw isRefusedAsOpen(error) ? refusals.renameRefused() : error;
  }
  syncFolder(folder);
}
