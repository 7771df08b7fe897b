import { setImmediate } from 'node:timers/promises';

const BYTES_BETWEEN_PAUSES = 16 << 20;
const BYTES_PER_STEP = 64 << 10;

/** Lets a long pass over bytes be followed and cancelled. */
export class ProgressMeter {
  readonly signal: AbortSignal | undefined;
  private readonly onBytes: ((count: number) => void) | undefined;
  private unreported = 0;

  constructor(signal?: AbortSignal, onBytes?: (count: number) => void) {
    this.signal = signal;
    this.onBytes = onBytes;
  }

  async advance(count: number): Promise<void> {
    this.unreported += count;
    if (this.unreported >= BYTES_BETWEEN_PAUSES) {
      this.onBytes?.(this.unreported);
      this.unreported = 0;
      await this.pause();
    }
  }

  /** For work that goes by items and not by bytes. */
  step(): Promise<void> {
    return this.advance(BYTES_PER_STEP);
  }

  /** Throws if the work was cancelled, which is heard of only through the event loop. */
  async pause(): Promise<void> {
    await setImmediate();
    this.signal?.throwIfAborted();
  }
}
