import { memoized } from '../../model/collections.ts';
import type { Inventory } from '../../model/inventory.ts';
import type { TranscriptRules } from '../../transcript/rules.ts';
import type { Backend, Rewriting } from '../backend.ts';
import { type FileRemovalRules, FileRemover } from './file-removal.ts';

/** What is particular to an agent that keeps each session in JSONL files, and has no index that must change with them. */
export interface JsonlAgent extends Pick<Backend, 'list' | 'inUse'>, FileRemovalRules {
  rules: TranscriptRules;
}

const sessionsByProject = memoized((inventory: Inventory) =>
  Map.groupBy(inventory.sessions, ({ store, project }) => `${store}\n${project}`),
);

export function jsonlBackend(agent: JsonlAgent): Backend {
  const { list, inUse, rules } = agent;
  const rewrite: Rewriting = {
    rules,

    // Such an agent has no lock to take, so the best we can do is to look once more just before the swap.
    guard: (session, _file, _options, context, run) => ({
      around(_journal, _edits, swap) {
        const refusal = inUse(session.store, { ...context, activity: run.activity })(session);
        if (refusal) throw refusal;
        return swap();
      },
    }),

    // It does not record what a fork was made from, so that may be any session of the project.
    async origins(session, _file, { inventory }) {
      const inProject =
        sessionsByProject(inventory).get(`${session.store}\n${session.project}`) ?? [];
      return inProject.filter((other) => other !== session).map((other) => other.path);
    },
  };
  return { list, inUse, rewrite, remove: (context) => new FileRemover(agent, context) };
}
