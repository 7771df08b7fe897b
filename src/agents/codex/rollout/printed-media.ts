import type { Value } from '../../../jsonl/outline.ts';
import { removedNote } from '../../../transcript/media.ts';
import type { TextEdit } from '../../../transcript/text-edit.ts';

/**
 * Codex prints some MCP results as JSON text, base64 and all: a large result for its UI,
 * cut in the middle, and an embedded resource for the model.
 */
export const PRINTED_STARTS = ['{"content":[', '{"type":"resource"'];

const BASE64 = String.raw`[A-Za-z0-9+/=\\]{64,}?(?=\\*"|\u2026|\\u2026)`;
const CUT = String.raw`(?:\u2026|\\u2026)\d+ (?:chars|tokens) truncated(?:\u2026|\\u2026)`;
const MEDIA_TYPE = String.raw`\\+"mimeType\\+":\\+"(?:image|audio|video)`;
const AFTER_MEDIA_KEY = String.raw`(?<=(?:"(?:image|audio)\\+",\\+"data|"(?:image|audio|video)\\*/[^"]+",\\+"blob)\\+":\\+")`;
const RUN = new RegExp(
  `${AFTER_MEDIA_KEY}${BASE64}(?:${CUT}(?:${BASE64})?)?|(?<=${CUT})${BASE64}(?=\\\\+",${MEDIA_TYPE})`,
  'g',
);

/** Takes the base64 out of such a text, and leaves the rest of it. */
export function printedMediaRemovals(text: Value): TextEdit[] {
  const written = text.source;
  // Offsets below assume that the text decoded without loss.
  if (!written || Buffer.byteLength(written) !== text.end - text.start - 2) return [];
  let character = 0;
  let offset = text.start + 1;
  return [...written.matchAll(RUN)].map(({ 0: run, index }) => {
    const start = offset + Buffer.byteLength(written.slice(character, index));
    character = index + run.length;
    offset = start + Buffer.byteLength(run);
    return { start, end: offset, put: removedNote('picture') };
  });
}
