import { hash } from 'node:crypto';
import type { Span } from '../jsonl/outline.ts';
import { CONTENT_NAME, type ContentName } from './content-name.ts';

export type Noun = 'picture' | 'recording' | 'video' | 'text';

/** What a reference stands for: named content, with the bytes that stood around it. */
export interface Referent {
  noun: Noun;
  content: ContentName;
  /** Both in base64url. */
  before: string;
  after: string;
}

/** A reference in a transcript. The span is what Undo replaces. */
export interface InlineReference extends Referent, Span {
  neverRead?: boolean;
}

export const REFERENCE_START = '[Agent Storage: ';

// The wording is for the model, should it ever be sent one. Only the noun and the last word are read back.
const PATTERN = new RegExp(
  `^\\[Agent Storage: a (picture|recording|video|text) [^\\]]* ref1:([\\w-]{12}):(${CONTENT_NAME.source}):([\\w-]*):([\\w-]*)\\]$`,
);

/** A quotation of a reference has another anchor, and so the wrong seal. */
const sealOf = ({ noun, content, before, after }: Referent, anchor: string): string =>
  hash('sha256', [anchor, noun, content, before, after].join('\n'), 'base64url').slice(0, 12);

/** Needs no escaping in JSON. */
export function formatReference(referent: Referent, anchor: string): string {
  const { noun, content, before, after } = referent;
  const wording = `a ${noun} from earlier in this conversation was here. The user can bring it back with Undo.`;
  return `${REFERENCE_START}${wording} ref1:${sealOf(referent, anchor)}:${content}:${before}:${after}]`;
}

/** What stands in place of a duplicate: text keeps its string, and media becomes a text part. */
export const inPlace = (noun: Noun, text: string): string =>
  noun === 'text' ? text : `{"type":"input_text","text":"${text}"}`;

export function parseReference(text: string, anchors: string[]): Referent | undefined {
  const match = PATTERN.exec(text);
  if (!match) return undefined;
  const [, noun, seal, content, before, after] = match;
  const referent = { noun: noun as Noun, content, before, after };
  return anchors.some((anchor) => sealOf(referent, anchor) === seal) ? referent : undefined;
}
