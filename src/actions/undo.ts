import { isCompressed } from '../jsonl/source.ts';
import { sum } from '../model/collections.ts';
import { refusals } from '../model/refusals.ts';
import { Sources } from '../storage/edits/sources.ts';
import { countUnresolved, undoEdits } from '../storage/edits/undo.ts';
import { rewriteAction } from './shared/plan-rewrite.ts';
import { rewriteSession, type TranscriptRewrite } from './shared/session-rewrite.ts';

async function restore(rewrite: TranscriptRewrite): Promise<void> {
  const { index, path, compressed } = rewrite.transcript;
  using sources = new Sources(index);
  await rewrite.findSources(sources);
  const edits = undoEdits(index, sources.get);
  const unresolved = countUnresolved(index, sources.get);
  const lost = unresolved > 0 ? refusals.referencesLost(unresolved, path) : undefined;
  if (lost && edits.isEmpty && !compressed) throw lost;
  await rewrite.apply(edits, { compressed: false, sources });
  if (lost) rewrite.run.notes.add(lost.message);
}

/** Reverses Optimize and Compress. */
export const undo = rewriteAction({
  notes: () => ['The sessions get their original bytes back, and take that space again.'],

  saving({ transcripts }, { references, contentBytes, undoBytes }) {
    if (references === 0 && !transcripts.some((file) => isCompressed(file.path))) {
      throw refusals.nothingToUndo();
    }
    return sum(transcripts, (file) => file.length) - contentBytes - undoBytes;
  },

  prepare: (session, _analysis, { planning }) => ({
    run: (run) => rewriteSession(session, planning, run, restore),
  }),
});
