import fs from 'node:fs';
import { getOrAdd } from '../model/collections.ts';
import { reasonOf } from '../model/refusal.ts';
import { FileCache } from '../scanner/cache.ts';
import type { Host } from '../system/host.ts';
import { CodexHome } from './codex/home.ts';
import { resumeTransaction } from './codex/transaction.ts';
import { isRemoval, Journal, journalFiles } from './journal.ts';
import { finishRemoval } from './remove/whole.ts';
import { clearUp } from './rewrite/swap.ts';
import { tryTurn } from './turn.ts';

/** Clears up or finishes the changes that were interrupted. The caller must have the turn. */
export async function recover(host: Host, notes: Set<string>): Promise<void> {
  const homes = new Map<string, CodexHome>();
  // A rewrite that another one started is the later of the two, and has to be finished first.
  for (const file of journalFiles(host).sort().reverse()) {
    let subject = file;
    try {
      if (file.endsWith('.tmp')) fs.rmSync(file, { force: true }); // It never became a journal, so nothing rests on it.
      if (!fs.existsSync(file)) continue;
      const journal = Journal.load(file);
      subject = journal.entry.path;
      if (isRemoval(journal)) {
        await finishRemoval(journal.entry);
        journal.end();
        continue;
      }
      const { codex } = journal.entry;
      if (!codex?.watch) await clearUp(journal.entry);
      if (!codex) journal.end();
      else await resumeTransaction(getOrAdd(homes, codex.root, () => new CodexHome(host, codex.root, codex.homes, new FileCache(host, 'heads', codex.root).remember)), journal);
    } catch (error) {
      notes.add(`An interrupted change to ${subject} is not finished yet (${reasonOf(error)}). The next run tries again.`);
    }
  }
}

/** The same, unless there is nothing to do or another process is at work. Returns what is still unfinished. */
export async function recoverIfNeeded(host: Host): Promise<string[]> {
  const notes = new Set<string>();
  using turn = journalFiles(host).length > 0 ? tryTurn(host) : undefined;
  if (turn) await recover(host, notes);
  return [...notes];
}
