import type { Pace } from '../../jsonl/pace.ts';
import { openSource } from '../../jsonl/source.ts';
import { sum } from '../../model/collections.ts';
import { type Edit, EditedSource, growthOf, haveSameBytes } from './edits.ts';
import { Sources } from './sources.ts';
import { readTranscript, type Transcript } from './transcript.ts';
import { undoEdits } from './undo.ts';

export function check(holds: boolean, fault: string): void {
  if (!holds) throw new Error(`The new file did not pass its check (${fault}), so the original stays.`);
}

/** Reads the new file, which must have the same lines in the same state. */
export async function readRewritten(original: Transcript, edits: Edit[], temp: string, compressed: boolean, pace: Pace): Promise<Transcript> {
  const rewritten = await readTranscript(temp, original.rules, { pace, compressed });
  const [was, is] = [original.index, rewritten.index];
  check(is.length === was.length + sum(edits, growthOf), 'its length is wrong');
  check(is.records === was.records && is.damagedLines === was.damagedLines && is.isTorn === was.isTorn && !is.problem, 'its lines differ');
  return rewritten;
}

/** Proves that Undo makes of the new file, from that file alone, exactly what it makes of the original. */
export async function proveUndo(original: Transcript, rewritten: Transcript, pace: Pace): Promise<void> {
  using originalSources = new Sources(original.index);
  using rewrittenSources = new Sources(rewritten.index);
  const undone = async (transcript: Transcript, sources: Sources): Promise<EditedSource> => {
    await sources.lookIn(transcript, pace);
    return new EditedSource(openSource(transcript.path, transcript.compressed), undoEdits(transcript.index, (name) => sources.get(name)).edits);
  };
  using expected = await undone(original, originalSources);
  using actual = await undone(rewritten, rewrittenSources);
  check(await haveSameBytes(expected, actual, pace), 'Undo would not give the original back');
}

export async function proveSameContent(path: string, temp: string, pace: Pace): Promise<void> {
  using expected = openSource(path);
  using actual = openSource(temp, true);
  check(await haveSameBytes(expected, actual, pace), 'it does not decode to the original');
}
