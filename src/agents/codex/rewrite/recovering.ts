import type { Recovering } from '../../backend.ts';
import { codexHomeAt } from '../home/codex-home.ts';
import { homeAround } from '../home/layout.ts';
import { entryOf } from './journal-entry.ts';
import { Transactions } from './transaction.ts';

export const codexRecovering: Recovering = {
  finisherFor(journal, context, pending) {
    const { codex, path, target } = entryOf(journal);
    if (codex) return Transactions.of(codexHomeAt(codex.root, context, codex.homes), pending);
    // Compress and its Undo move no offsets, and so note no transaction. Only a rollout gains or loses `.zst`.
    const root = target === path ? undefined : homeAround(path);
    return root === undefined
      ? undefined
      : Transactions.of(codexHomeAt(root, context, [root]), pending);
  },

  isOnlyWatching: (journal) => entryOf(journal).codex?.watch !== undefined,

  async repair(root, context, pending) {
    const stillDetached = await Transactions.of(
      codexHomeAt(root, context),
      pending,
    ).attachDetachedForks();
    return stillDetached.map(
      (fork) =>
        `The fork ${fork.path} cannot open, because the thread that it was forked from is not here. It will once that is back.`,
    );
  },
};
