import { TRIM_CHOICES, type TrimOptions } from '../model/analysis.ts';
import { sum } from '../model/collections.ts';
import { formatBytes } from '../model/format.ts';
import { refusals } from '../model/refusals.ts';
import { trimEdits } from '../storage/edits/lossy.ts';
import { rewriteAction } from './shared/plan-rewrite.ts';
import { rewriteSession, type TranscriptRewrite } from './shared/session-rewrite.ts';

async function cut(rewrite: TranscriptRewrite, options: TrimOptions): Promise<void> {
  const edits = await trimEdits(rewrite.transcript, options, rewrite.run.meter);
  await rewrite.apply(edits, { loss: { action: 'trim', options } });
}

/** Cuts bulky progress records, tool output and old thinking, for good. */
export const trim = rewriteAction({
  needs: ({ rules }) => rules.hasCuts,
  losesDetail: true,
  notes: () => [
    'This cannot be undone. What you and the agent said stays, and cut text says how much was there.',
  ],

  saving(_session, { savings }, { choices }) {
    const bytes = sum(choices, (choice) => savings.trim[choice] ?? 0);
    if (bytes === 0) throw refusals.nothingToTrim();
    return bytes;
  },

  prepare: (session, _analysis, { planning, trim: options }) => ({
    run: (run) =>
      rewriteSession(
        session,
        planning,
        run,
        (rewrite) => cut(rewrite, options),
        options.outputBytes,
      ),
  }),

  summarize: (analyses, { trim: { choices } }) =>
    choices.flatMap((choice) => {
      const bytes = sum(analyses, ({ savings }) => savings.trim[choice] ?? 0);
      return bytes > 0 ? `${TRIM_CHOICES[choice]}: ${formatBytes(bytes)}.` : [];
    }),
});
