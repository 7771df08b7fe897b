import type { Value } from '../../jsonl/outline.ts';
import { noteMedia, type TranscriptIndex } from '../../transcript/index.ts';
import { BLANK_PNG, isMediaType, nounFor, removedNote } from '../../transcript/media.ts';
import { replace } from '../../transcript/text-edit.ts';

export interface Visitor {
  /** Whether the model may be sent what is here. */
  isSent?: boolean;
  /** Long text, a PDF included. */
  onText?(text: Value): void;
  onMedia?(base64: Value): void;
}

/** The type of what a string holds, if that is media. */
function mimeOf(base64: Value): string | undefined {
  const holder = base64.parent!;
  if (base64.key === 'data') {
    return holder.label('type') === 'base64' ? holder.label('media_type') : undefined;
  }
  return holder.label('type');
}

function noteRemoval(base64: Value, mime: string, isSent: boolean, index: TranscriptIndex): void {
  const holder = base64.parent!;
  if (base64.key === 'data') {
    index.mediaRemovals.push(
      replace(holder.parent!, `{"type":"text","text":"${removedNote(nounFor(mime))}"}`),
    );
  } else if (!isSent) index.mediaRemovals.push(replace(base64.content, ''));
  // An attached file becomes an image block, which the API refuses when it is empty.
  else {
    index.mediaRemovals.push(
      replace(base64.content, BLANK_PNG),
      replace(holder.get('type')!, '"image/png"'),
    );
  }
}

/** Counts the media in or at a value and notes its removal. Returns its size. */
export function noteContent(
  value: Value | undefined,
  visitor: Visitor,
  index: TranscriptIndex,
): number {
  if (!value) return 0;
  const { payload } = value;
  if (!payload) {
    if (value.kind === 'string' && value.fingerprint !== 0) visitor.onText?.(value);
    let mediaBytes = 0;
    for (const child of value.children) mediaBytes += noteContent(child, visitor, index);
    return mediaBytes;
  }
  if (
    payload.characters === 0 ||
    (value.key === 'base64' && payload.characters === BLANK_PNG.length && visitor.isSent)
  ) {
    return 0;
  }
  const mime = mimeOf(value);
  if (!isMediaType(mime)) {
    visitor.onText?.(value);
    return 0;
  }
  noteMedia(index, payload, mime);
  noteRemoval(value, mime, visitor.isSent ?? false, index);
  visitor.onMedia?.(value);
  return payload.characters;
}
