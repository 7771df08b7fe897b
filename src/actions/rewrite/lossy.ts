import { lengthOf, type Span } from '../../jsonl/outline.ts';
import type { Pace } from '../../jsonl/pace.ts';
import { wholeEscapes } from '../../jsonl/window.ts';
import type { TrimOptions } from '../../model/analysis.ts';
import { Refusal } from '../../model/refusal.ts';
import { namedLength } from '../../transcript/content-name.ts';
import { type Cut, removedNote, replace, type TextEdit } from '../../transcript/index.ts';
import { inPlace, type InlineReference } from '../../transcript/inline-reference.ts';
import { Ledger, withMore } from '../../transcript/ledger.ts';
import { chosenCuts, cutNote, KEPT_START, mediaEdits } from '../../transcript/savings.ts';
import { type Edit, Edits } from './edits.ts';
import { Excerpts } from './excerpts.ts';
import { Sources } from './sources.ts';
import type { Transcript } from './transcript.ts';
import { Speller, withoutSteps } from './undo.ts';

const startOf = ({ start }: Span): Span => ({ start, end: start + KEPT_START + 1 });

/** Keeps a text's start, up to a whole character, and says how much was there. */
export function cutEdit(cut: Cut, read: (span: Span) => Buffer): TextEdit {
  if (cut.put !== undefined) return replace(cut, cut.put);
  const withoutLastCharacter = read(startOf(cut)).toString('latin1').replace(/[\xc0-\xff][\x80-\xbf]*$|[^]$/, '');
  // Half a surrogate pair would make Codex skip the whole line.
  const kept = wholeEscapes(withoutLastCharacter).replace(/(?<!\\)((?:\\\\)*)\\ud[89ab][0-9a-f]{2}$/i, '$1');
  return { start: cut.start + kept.length, end: cut.end, put: `\\n${cutNote(lengthOf(cut))}` };
}

/** What stands for a reference whose content is gone. */
export const settled = (reference: InlineReference): TextEdit =>
  replace(reference, inPlace(reference.noun, reference.noun === 'text' ? cutNote(namedLength(reference.content)) : removedNote(reference.noun)));

/** Adds the edits that retire each reference which relies on what `edits` destroy. */
async function settle(transcript: Transcript, edits: Edits, pace: Pace): Promise<Edits> {
  const { index } = transcript;
  if (edits.isEmpty || index.references.length + index.recipes.length === 0) return edits;
  using sources = new Sources(index);
  await sources.lookIn(transcript, pace);
  const before = new Speller(sources.get);
  const after = new Speller((name) => {
    const source = sources.get(name);
    return source && !edits.overlaps(source) ? source : undefined;
  });
  const inline = index.references.values().filter((reference) => !edits.overlaps(reference) && before.reference(reference) && !after.reference(reference)).map(settled);
  const recipes = index.recipes.values().flatMap((recipe) =>
    withoutSteps(recipe, (step, target) => {
      const wasWhole = before.step(step);
      // A step that goes is never spelled, so that the lists which build on it go too.
      return (target !== undefined && edits.overlaps(target)) || (!after.step(step) && wasWhole !== undefined);
    }),
  );
  const retiring = [...inline, ...recipes];
  return new Edits(() => withMore<Edit>(edits, retiring));
}

export function removeMediaEdits(transcript: Transcript, pace: Pace): Promise<Edits> {
  const { rules, index } = transcript;
  const { edits, refusal } = rules.afterRemovingMedia?.(index) ?? {};
  if (refusal) throw new Refusal('unsupported', refusal);
  return settle(transcript, Edits.of(Ledger.from(mediaEdits(index, edits))), pace);
}

export async function trimEdits(transcript: Transcript, options: TrimOptions, pace: Pace): Promise<Edits> {
  const { path, compressed, rules, index } = transcript;
  const cuts = (): IteratorObject<Cut> => chosenCuts(rules, index, options);
  using excerpts = await Excerpts.open(path, compressed, () => cuts().filter((cut) => cut.put === undefined).map(startOf), pace);
  return await settle(transcript, Edits.of(Ledger.from(cuts().map((cut) => cutEdit(cut, (span) => excerpts.bytes(span))))), pace);
}
