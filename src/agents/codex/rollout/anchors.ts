import type { Value } from '../../../jsonl/outline.ts';
import { REFERENCE_START } from '../../../transcript/inline-reference.ts';
import { mediaOfPart } from './shown.ts';

const holdsMedia = (part: Value): boolean =>
  mediaOfPart(part) !== undefined ||
  /^(picture|recording|video) /.test(
    part.get('text')?.source?.slice(`${REFERENCE_START}a `.length) ?? '',
  );

const patterns = new WeakMap<Value, string>();

/** Which of the first parts are media, and how many parts there are. */
function patternOf(parts: Value): string {
  if (!patterns.has(parts)) {
    patterns.set(
      parts,
      `${parts.children
        .slice(0, 64)
        .map((part) => (holdsMedia(part) ? 'm' : 't'))
        .join('')}${parts.size}`,
    );
  }
  return patterns.get(parts)!;
}

/**
 * What ties a reference to `place` in `item`, best first. Codex copies items into compactions and forks
 * and serializes them afresh, so an anchor is something that such a copy keeps and a pasted reference lacks.
 */
export function anchorsOf(record: Value, item: Value, place: Value, isMedia: boolean): string[] {
  const anchors: string[] = [];
  for (const id of [item.label('call_id'), item.label('id')]) {
    if (id) anchors.push(`${id}#${place.key}`);
  }
  // A message has one typed text. So a pasted reference cannot have another text beside it, as a picture does.
  if (isMedia && patternOf(place.parent!).includes('t')) {
    anchors.push(`${patternOf(place.parent!)}#${place.key}`);
  }
  anchors.push(`${record.label('timestamp')}#${item.key}#${place.key}`);
  return anchors;
}
