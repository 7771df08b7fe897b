import { backendOf } from '../agents/all.ts';
import { formatBytes } from '../model/format.ts';
import { refusals } from '../model/refusals.ts';
import { Edits } from '../storage/edits/edits.ts';
import { rewriteAction } from './shared/plan-rewrite.ts';
import { rewriteSession } from './shared/session-rewrite.ts';

/** Stores a session as `.jsonl.zst`, for an agent that reads that itself. */
export const compress = rewriteAction({
  needs: ({ checkCompress }) => checkCompress !== undefined,
  keepsContent: true,
  isEstimate: true,
  notes: () => [
    'Codex reads compressed sessions itself, and Undo or resuming one expands it again. Other tools that read plain .jsonl files, such as ccusage and grep, will not see them.',
  ],

  saving(_session, { savings }) {
    if (savings.compress === 0) throw refusals.nothingToCompress();
    return savings.compress;
  },

  async prepare(session, _analysis, { planning }) {
    await backendOf(session).rewrite!.checkCompress!(session, planning);
    return {
      run: (run) =>
        rewriteSession(session, planning, run, (rewrite) =>
          rewrite.apply(Edits.of([]), { compressed: true }),
        ),
    };
  },

  summarize(analyses) {
    const largest = analyses.reduce((most, { contentBytes }) => Math.max(most, contentBytes), 0);
    return [
      `Resuming ${analyses.length > 1 ? 'the largest of them' : 'it'} will take ${formatBytes(largest)} of free space.`,
    ];
  },
});
