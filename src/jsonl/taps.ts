import { Fingerprinter } from './fingerprint.ts';
import type { Payload, Value } from './outline.ts';
import { unescapeContent, type Window } from './window.ts';

/** A value that is longer is reported without its `source`. */
const LONGEST_SOURCE = 8 << 20;

/** Follows one value across windows, to fingerprint it or keep its text. */
export class Tap {
  private from: number;
  private readonly fingerprinter: Fingerprinter | undefined;
  private pieces: Buffer[] | undefined;
  private sourceBytes = 0;

  constructor(from: number, fingerprint: boolean, keepSource: boolean) {
    this.from = from;
    this.fingerprinter = fingerprint ? new Fingerprinter() : undefined;
    this.pieces = keepSource ? [] : undefined;
  }

  /** Takes the bytes up to `end`, which the window is about to drop. */
  drain(window: Window, end: number): void {
    const bytes = this.advance(window, end);
    this.fingerprinter?.add(bytes);
  }

  finish(window: Window, end: number, value: Value): void {
    const bytes = this.advance(window, end);
    if (this.fingerprinter) value.fingerprint = this.fingerprinter.finish(bytes);
    if (this.pieces) value.source = Buffer.concat(this.pieces).toString();
  }

  private advance(window: Window, end: number): Uint8Array {
    const bytes = window.slice(this.from - window.offset, end);
    this.from = window.offset + end;
    this.sourceBytes += bytes.length;
    if (this.sourceBytes > LONGEST_SOURCE) this.pieces = undefined;
    this.pieces?.push(Buffer.from(bytes));
    return bytes;
  }
}

const LONGEST_HEADER = 600;
const UP_TO_COMMA = /^(?:[^",\\\p{Cc}]|\\\/|\\u(?!002[cC])[0-9a-fA-F]{4})*(?:,|\\u002[cC])/u;
const DATA_URL = /^data:([^;]*)(?:;.*)?;base64,$/i;

const BLOCK = 32 << 10;
const SHORTEST_BLOCK = 4 << 10;
const MOST_CHECKED = 50_000;
/** The fingerprints of payloads, and of their starts in whole blocks, that are known to hold no control character. */
const checkedStarts = new Set<number>();

/** Follows a string that may hold base64. Escapes are undone, so that equal content gets one fingerprint however it is escaped. */
export class PayloadTap {
  private readonly fingerprinter = new Fingerprinter();
  private readonly start: number;
  private readonly mime: string | undefined;
  private from: number;
  private characters = 0;
  private hasEscapes = false;

  constructor(window: Window, start: number) {
    const head = window.bytes.toString(
      'latin1',
      start,
      Math.min(start + LONGEST_HEADER, window.filled),
    );
    const header = /^[d\\]/i.test(head) ? (UP_TO_COMMA.exec(head)?.[0] ?? '') : '';
    this.mime = DATA_URL.exec(unescapeContent(header))?.[1];
    this.start = window.offset + start + (this.mime === undefined ? 0 : header.length);
    this.from = this.start;
  }

  /** As `Window.skipBase64`, from where it was last drained. A repeat is only fingerprinted, since its first copy was checked. */
  skip(window: Window): number {
    const position = this.from - window.offset;
    const plainEnd = this.hasEscapes ? position : window.plainEnd(position);
    const isLast = window.bytes[plainEnd] === 0x22 && plainEnd - position >= SHORTEST_BLOCK;
    let checked = position;
    for (let end = position; end < plainEnd;) {
      end += BLOCK - (this.characters % BLOCK);
      if (end > plainEnd && !isLast) break;
      end = Math.min(end, plainEnd);
      const fingerprint = this.fingerprinter.extend(this.advance(window, end));
      if (checked < end) {
        checked = checkedStarts.has(fingerprint) ? end : window.skipBase64(checked);
      }
      if (checked < end) return checked;
      if (checkedStarts.size >= MOST_CHECKED) checkedStarts.clear();
      checkedStarts.add(fingerprint);
    }
    return window.skipBase64(checked);
  }

  drain(window: Window, end: number): void {
    this.fingerprinter.add(this.advance(window, end));
  }

  finish(window: Window, end: number, value: Value): void {
    const fingerprint = this.fingerprinter.finish(this.advance(window, end));
    const payload: Payload = {
      start: this.start,
      end: this.from,
      fingerprint,
      characters: this.characters,
      mime: this.mime,
    };
    value.payload = payload;
  }

  private advance(window: Window, end: number): Uint8Array {
    const start = this.from - window.offset;
    this.hasEscapes ||= window.escaped;
    const bytes = window.escaped
      ? Buffer.from(unescapeContent(window.bytes.toString('latin1', start, end)), 'latin1')
      : window.slice(start, end);
    this.from = window.offset + end;
    this.characters += bytes.length;
    return bytes;
  }
}
