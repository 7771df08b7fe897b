import { LABEL, MEDIA, PRESENT, type Shape, type Value } from '../../jsonl/outline.ts';
import { copyOf, noteMedia, noteText, type TranscriptIndex } from '../../transcript/index.ts';
import { isMediaType, nounFor, removedNote } from '../../transcript/media.ts';
import { removeMembers, replace } from '../../transcript/text-edit.ts';

const INLINE_DATA: Shape = { keys: { data: MEDIA, mimeType: LABEL } };
const MEDIA_PARTS: Shape = { items: { keys: { inlineData: INLINE_DATA } } };

export const PARTS: Shape = {
  always: true,
  items: {
    fingerprint: true,
    keys: {
      text: LABEL,
      inlineData: INLINE_DATA,
      functionResponse: {
        always: true,
        keys: {
          id: LABEL,
          parts: MEDIA_PARTS,
          response: { keys: { output: PRESENT, __binary_injection__: MEDIA_PARTS } },
        },
      },
    },
  },
};

/** Counts a part's own media, and returns its type and size. */
function noteInlineData(
  part: Value,
  index: TranscriptIndex,
): { mime: string; bytes: number } | undefined {
  const payload = part.at('inlineData', 'data')?.payload;
  const mime = part.get('inlineData')?.label('mimeType');
  if (!payload?.characters || !isMediaType(mime)) return undefined;
  noteMedia(index, payload, mime);
  return { mime, bytes: payload.characters };
}

/** A tool's answer can hold only media among its parts, so the note goes into its output. */
function noteNestedMedia(answer: Value, list: Value | undefined, index: TranscriptIndex): number {
  const found = (list?.children ?? []).flatMap((part) => {
    const media = noteInlineData(part, index);
    return media ? [{ part, ...media }] : [];
  });
  if (!list || found.length === 0) return 0;
  index.mediaRemovals.push(
    ...removeMembers(found.length === list.size ? [list] : found.map(({ part }) => part)),
  );
  const output = answer.at('response', 'output');
  const notes = found.map(({ mime }) => ` ${removedNote(nounFor(mime))}`).join('');
  if (output?.kind === 'string') {
    index.mediaRemovals.push({ start: output.end - 1, end: output.end - 1, put: notes });
  }
  return found.reduce((total, { bytes }) => total + bytes, 0);
}

/** Counts a `content` or `result` array and notes the removal of its media. */
export function noteParts(parts: Value, index: TranscriptIndex): void {
  for (const part of parts.children) {
    if (part.kind !== 'object') continue;
    const media = noteInlineData(part, index);
    if (media) {
      index.mediaRemovals.push(replace(part, `{"text":"${removedNote(nounFor(media.mime))}"}`));
    }
    const answer = part.get('functionResponse');
    const nested = answer
      ? noteNestedMedia(answer, answer.get('parts'), index) +
        noteNestedMedia(answer, answer.at('response', '__binary_injection__'), index)
      : 0;
    noteText(index, copyOf(part), true, (media?.bytes ?? 0) + nested);
  }
}
