import fs from 'node:fs';
import path from 'node:path';
import { homeAround } from '../agents/codex/homes.ts';
import { DAY, getOrAdd } from '../model/collections.ts';
import { reasonOf } from '../model/refusal.ts';
import { FileCache } from '../scanner/cache.ts';
import { Activity } from '../system/activity.ts';
import type { Host } from '../system/host.ts';
import { CodexHome, CodexHomes } from './codex/home.ts';
import { Transactions } from './codex/transaction.ts';
import { isRemoval, Journal, journalFiles } from './journal.ts';
import { finishRemoval } from './remove/whole.ts';
import { PendingRewrites, unfinishedNote } from './rewrite/pending.ts';
import { tryTurn } from './turn.ts';

/** How long a journal waits for its folder, which may be on a disk that is away. */
const PATIENCE_MS = 30 * DAY;

/** Clears up or finishes the changes that were interrupted. The caller must have the turn. */
export async function recover(host: Host, notes: Set<string>): Promise<void> {
  const pending = new PendingRewrites(host, new Activity(), notes);
  const all = new CodexHomes(host, [], (root) => new FileCache(host, 'heads', root).remember);
  const homes = new Map<string, CodexHome>();
  const transactionsIn = (roots: string[]): Transactions =>
    Transactions.of(getOrAdd(homes, roots.join('\n'), () => new CodexHome(all, roots, new FileCache(host, 'heads', roots[0]).remember)), pending);

  for (const file of journalFiles(host)) {
    let subject = file;
    try {
      if (file.endsWith('.tmp')) fs.rmSync(file, { force: true }); // It never became a journal, so nothing rests on it.
      if (!fs.existsSync(file)) continue;
      const journal = Journal.load(file);
      subject = journal.entry.path;
      const isOnlyWatched = !isRemoval(journal) && journal.entry.codex?.watch !== undefined;
      if (!isOnlyWatched && !fs.existsSync(path.dirname(subject)) && Date.now() - journal.time < PATIENCE_MS) throw new Error('its folder is not here');
      if (isRemoval(journal)) {
        await finishRemoval(journal.entry);
        journal.end();
        continue;
      }
      const { codex, target } = journal.entry;
      // Only a rollout gains or loses `.zst`.
      const roots = codex ? [...new Set([codex.root, ...codex.homes])] : target === subject ? undefined : [homeAround(subject)!];
      pending.add(journal, roots && transactionsIn(roots));
    } catch (error) {
      notes.add(unfinishedNote(subject, error));
    }
  }
  await pending.finish();
}

/** The same, unless there is nothing to do or another process is at work. Returns what is still unfinished. */
export async function recoverIfNeeded(host: Host): Promise<string[]> {
  const notes = new Set<string>();
  using turn = journalFiles(host).length > 0 ? tryTurn(host) : undefined;
  if (turn) await recover(host, notes);
  return [...notes];
}

/** Repairs the forks that a scan found detached, unless another process is at work. Returns what is still wrong. */
export async function repairForks(homes: CodexHomes, roots: string[]): Promise<string[]> {
  const notes = new Set<string>();
  using turn = tryTurn(homes.host);
  const pending = new PendingRewrites(homes.host, new Activity(), notes);
  for (const root of turn ? roots : []) {
    try {
      const left = await Transactions.of(homes.at(root), pending).attachDetachedForks();
      for (const fork of left) notes.add(`The fork ${fork.path} cannot open, because the thread that it was forked from is not here. It will once that is back.`);
    } catch (error) {
      notes.add(`A fork in ${root} cannot open until we have repaired it (${reasonOf(error)}). The next run tries again.`);
    }
  }
  await pending.finish();
  return [...notes];
}
