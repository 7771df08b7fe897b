import { LABEL, MEDIA, type Payload, type Shape, type Value } from '../../../jsonl/outline.ts';
import { addCopy, type Copy } from '../../../transcript/copy-table.ts';
import {
  copyOf,
  noteCut,
  noteMedia,
  noteText,
  type TranscriptIndex,
} from '../../../transcript/index.ts';
import { REFERENCE_START } from '../../../transcript/inline-reference.ts';
import { BLANK_PNG, isMediaType, nounFor, removedNote } from '../../../transcript/media.ts';
import { replace } from '../../../transcript/text-edit.ts';
import { PRINTED_STARTS, printedMediaRemovals } from './printed-media.ts';

/** A WAV file with no samples. */
const SILENT_WAV = 'UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQAAAAA=';

const URL_KEYS = ['image_url', 'audio_url', 'video_url', 'imageUrl', 'audioUrl', 'url'];
const OUTPUT_KEYS = [
  'aggregated_output',
  'aggregatedOutput',
  'stdout',
  'stderr',
  'formatted_output',
];

export const TEXT_OR_REFERENCE: Shape = {
  take: 'text',
  source: [REFERENCE_START, ...PRINTED_STARTS],
};

export const PARTS: Shape = {
  items: {
    always: true,
    keys: {
      text: TEXT_OR_REFERENCE,
      ...Object.fromEntries(URL_KEYS.map((key) => [key, MEDIA])),
      data: MEDIA,
      mimeType: LABEL,
      resource: { keys: { blob: MEDIA, mimeType: LABEL } },
    },
  },
};

/** The keys of what the UI shows: a legacy event, a completed item, and the projection's form of that item. */
export const SHOWN_KEYS: Record<string, Shape> = {
  type: LABEL,
  kind: LABEL,
  id: LABEL,
  call_id: LABEL,
  content: PARTS,
  output: { ...PARTS, ...TEXT_OR_REFERENCE },
  result: { take: 'media', keys: { content: PARTS, Ok: { keys: { content: PARTS } } } },
  content_items: PARTS,
  contentItems: PARTS,
  images: { items: MEDIA },
  audio: { items: MEDIA },
  ...Object.fromEntries(OUTPUT_KEYS.map((key) => [key, TEXT_OR_REFERENCE])),
};

export interface PartMedia {
  payload: Payload;
  mime: string;
}

export function mediaOfPart(part: Value): PartMedia | undefined {
  const holder = part.get('resource') ?? part;
  for (const { payload, key } of holder.children) {
    const mime = key === 'data' || key === 'blob' ? holder.label('mimeType') : payload?.mime;
    // A data URL under `image_url` is a picture even when its type is application/octet-stream.
    const isTyped = isMediaType(mime) || (mime !== undefined && key === 'image_url');
    if (payload && payload.characters > 0 && isTyped) return { payload, mime };
  }
  return undefined;
}

export type Placeholder = (note: string) => string;
export const MODEL_PLACEHOLDER: Placeholder = (note) => `{"type":"input_text","text":"${note}"}`;
const USER_PLACEHOLDER: Placeholder = (note) =>
  `{"type":"text","text":"${note}","text_elements":[]}`;
const MCP_PLACEHOLDER: Placeholder = (note) => `{"type":"text","text":"${note}"}`;
const DYNAMIC_PLACEHOLDER: Placeholder = (note) => `{"type":"inputText","text":"${note}"}`;

/** Counts a part's media and notes its removal. Parts are replaced one for one, since other arrays run parallel to them. */
export function notePartMedia(
  part: Value,
  placeholder: Placeholder,
  index: TranscriptIndex,
): PartMedia | undefined {
  const media = mediaOfPart(part);
  if (media) {
    noteMedia(index, media.payload, media.mime);
    index.mediaRemovals.push(replace(part, placeholder(removedNote(nounFor(media.mime)))));
  }
  return media;
}

/** Notes media in a string that has to stay media. */
function noteStringMedia(value: Value, mime: string, index: TranscriptIndex): void {
  const { payload } = value;
  if (!payload || payload.characters <= BLANK_PNG.length) return;
  noteMedia(index, payload, mime);
  const blank = /^audio/.test(mime)
    ? `data:audio/wav;base64,${SILENT_WAV}`
    : `data:image/png;base64,${BLANK_PNG}`;
  index.mediaRemovals.push(replace(value.content, payload.mime === undefined ? BLANK_PNG : blank));
}

export function noteGeneratedImage(item: Value, index: TranscriptIndex): void {
  const result = item.get('result');
  if (result?.payload && /^image_?gen/i.test(item.label('kind') ?? item.label('type') ?? '')) {
    noteStringMedia(result, 'image/png', index);
  }
}

/** Trim may cut what only the UI shows, so the model's copies must not count on it: it gets a fingerprint of its own. */
export const shownCopyOf = (text: Value): Copy =>
  Object.assign(copyOf(text), { fingerprint: text.fingerprint + 1 });

/** Says whether the UI has this text already. */
function noteShownText(text: Value, index: TranscriptIndex): boolean {
  noteText(index, copyOf(text), false);
  noteCut(index, text.content, 'tool-output');
  return addCopy(index.copies, shownCopyOf(text), true);
}

function noteToolParts(
  parts: readonly Value[],
  placeholder: Placeholder,
  index: TranscriptIndex,
): void {
  for (const part of parts) {
    const text = notePartMedia(part, placeholder, index) ? undefined : part.get('text');
    if (text?.fingerprint) noteShownText(text, index);
    if (text?.source && placeholder === MCP_PLACEHOLDER) {
      index.mediaRemovals.push(...printedMediaRemovals(text));
    }
  }
}

/** Notes what the UI shows of an item. Its command output is handed to `onOutput`, the copy that is shown first. */
export function noteShown(
  item: Value,
  index: TranscriptIndex,
  onOutput: (text: Value, isRepeat: boolean) => void = () => {},
): void {
  for (const part of item.items('content')) {
    const text = notePartMedia(part, USER_PLACEHOLDER, index) ? undefined : part.get('text');
    if (text?.fingerprint) noteText(index, copyOf(text), false);
  }
  if (
    item.children.every(
      (member) => member.key === 'type' || member.key === 'id' || member.key === 'content',
    )
  ) {
    return;
  }
  const result = item.get('result');
  noteToolParts((result?.get('Ok') ?? result)?.items('content') ?? [], MCP_PLACEHOLDER, index);
  noteToolParts(
    [...item.items('content_items'), ...item.items('contentItems')],
    DYNAMIC_PLACEHOLDER,
    index,
  );
  noteToolParts(item.items('output'), MODEL_PLACEHOLDER, index);
  for (const url of [...item.items('images'), ...item.items('audio')]) {
    if (url.payload?.mime) noteStringMedia(url, url.payload.mime, index);
  }
  noteGeneratedImage(item, index);
  for (const key of OUTPUT_KEYS) {
    const text = item.get(key);
    if (text) onOutput(text, text.fingerprint !== 0 && noteShownText(text, index));
  }
}
