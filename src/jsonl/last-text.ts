import { fingerprintOf } from './fingerprint.ts';
import type { Window } from './window.ts';

/** A text has to fit the window beside whatever else is there. */
const LONGEST = 128 << 10;
const PROBE = 16;

/** The last long text that was checked. Agents often store one several times in a row, and comparing is faster than checking it again. */
export class LastText {
  /** Of its content and its closing quote. */
  length = 0;
  fingerprint = 0;
  private readonly bytes = Buffer.allocUnsafeSlow(LONGEST + 1);

  /** Returns the fingerprint of checked content. */
  remember(content: Uint8Array): number {
    if (content.length > LONGEST) return fingerprintOf(content);
    this.bytes.set(content);
    this.bytes[content.length] = 0x22;
    this.length = content.length + 1;
    this.fingerprint = fingerprintOf(content);
    return this.fingerprint;
  }

  /** Whether string content starts as it does. */
  mayBeAt(window: Window, start: number): boolean {
    for (let i = 0; i < PROBE; i++) if (window.bytes[start + i] !== this.bytes[i]) return false;
    return this.length > 0;
  }

  isAt(window: Window, start: number): boolean {
    return (
      start + this.length <= window.filled &&
      this.bytes.compare(window.bytes, start, start + this.length, 0, this.length) === 0
    );
  }
}
