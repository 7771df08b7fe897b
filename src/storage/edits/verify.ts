import { haveSameBytes } from '../../jsonl/byte-source.ts';
import { lengthOf } from '../../jsonl/outline.ts';
import { openSource } from '../../jsonl/source.ts';
import type { ProgressMeter } from '../../system/progress-meter.ts';
import type { TranscriptIndex } from '../../transcript/index.ts';
import { withMore } from '../../transcript/span-list.ts';
import { replace } from '../../transcript/text-edit.ts';
import { EditedSource } from './edited-source.ts';
import { type Edit, Edits, growthOf } from './edits.ts';
import { RestoredList } from './restored-list.ts';
import { Sources } from './sources.ts';
import { readTranscript, type Transcript } from './transcript.ts';
import { undoEdits } from './undo.ts';

export function check(holds: boolean, fault: string): void {
  if (!holds) {
    throw new Error(`The new file did not pass its check (${fault}), so the original stays.`);
  }
}

/** Reads the new file, which must have the same lines in the same state. */
export async function readRewritten(
  original: Transcript,
  edits: Edits,
  temp: string,
  compressed: boolean,
  meter: ProgressMeter,
): Promise<Transcript> {
  const rewritten = await readTranscript(temp, original.rules, { meter, compressed });
  const was = original.index;
  const is = rewritten.index;
  check(is.length === was.length + edits.growth, 'its length is wrong');
  check(
    is.records === was.records &&
      is.damagedLines === was.damagedLines &&
      is.isTorn === was.isTorn &&
      !is.problem,
    'its lines differ',
  );
  return rewritten;
}

/**
 * Spares the proof from comparing repeated histories, which can be most of a file. Say that
 * stretch B of the original repeats an earlier stretch A: the pass has compared them. If Undo
 * builds its B from the very items that it builds its A from, then those two are equal as well. So
 * once the two As have been compared, the two Bs are known to be equal, and both are left out.
 */
function withoutProvenRepeats(
  { provenRepeats }: TranscriptIndex,
  expected: Edits,
  actual: Edits,
): [Edits, Edits] {
  if (provenRepeats.length === 0) return [expected, actual];
  const edits = [...actual];
  const lists = new Map<number, { edit: Edit; list: RestoredList }>();
  let growth = 0;
  for (const edit of edits) {
    if (edit.put instanceof RestoredList) lists.set(edit.start + growth, { edit, list: edit.put });
    growth += growthOf(edit);
  }
  const omissions: Edit[] = [];
  for (const repeat of provenRepeats) {
    if (
      expected.overlaps(repeat) ||
      expected.overlaps({ start: repeat.source, end: repeat.source + lengthOf(repeat) })
    ) {
      continue;
    }
    const later = lists.get(expected.moved(repeat.start));
    const earlier = lists.get(expected.moved(repeat.source));
    const rest = earlier && later?.list.after(lengthOf(repeat), earlier.list);
    if (!rest) continue;
    later!.edit.put = rest;
    omissions.push(replace(repeat, ''));
  }
  return [new Edits(() => withMore(expected, omissions)), Edits.of(edits)];
}

/** Proves that Undo makes of the new file, from that file alone, exactly what it makes of the original. */
export async function proveUndo(
  original: Transcript,
  rewritten: Transcript,
  meter: ProgressMeter,
): Promise<void> {
  using originalSources = new Sources(original.index);
  using rewrittenSources = new Sources(rewritten.index);
  const undoing = async (transcript: Transcript, sources: Sources): Promise<Edits> => {
    await sources.lookIn(transcript, meter);
    return undoEdits(transcript.index, sources.get);
  };
  const [originalEdits, rewrittenEdits] = withoutProvenRepeats(
    original.index,
    await undoing(original, originalSources),
    await undoing(rewritten, rewrittenSources),
  );
  using expected = new EditedSource(openSource(original.path, original.compressed), originalEdits);
  using actual = new EditedSource(openSource(rewritten.path, rewritten.compressed), rewrittenEdits);
  check(await haveSameBytes(expected, actual, meter), 'Undo would not give the original back');
}

export async function proveSameContent(
  path: string,
  temp: string,
  meter: ProgressMeter,
): Promise<void> {
  using expected = openSource(path);
  using actual = openSource(temp, true);
  check(await haveSameBytes(expected, actual, meter), 'it does not decode to the original');
}
