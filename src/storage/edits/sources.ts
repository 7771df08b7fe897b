import { lengthOf } from '../../jsonl/outline.ts';
import { getOrAdd } from '../../model/collections.ts';
import type { ProgressMeter } from '../../system/progress-meter.ts';
import { type ContentName, namedLength } from '../../transcript/content-name.ts';
import { sourcesWithLength } from '../../transcript/copy-table.ts';
import type { TranscriptIndex } from '../../transcript/index.ts';
import { namesIn } from '../../transcript/recipe.ts';
import type { Excerpt } from './edits.ts';
import { Excerpts } from './excerpts.ts';
import type { Transcript } from './transcript.ts';

function* namesUsedIn({ references, recipes }: TranscriptIndex): Generator<ContentName> {
  for (const reference of references) yield reference.content;
  for (const recipe of recipes) for (const { step } of recipe.steps) yield* namesIn(step);
}

/** Finds the content that a transcript's references name. */
export class Sources implements Disposable {
  private readonly index: TranscriptIndex;
  /** For each file that was looked in, where each content starts. */
  private readonly found: { from: Excerpts; starts: Map<ContentName, number> }[] = [];

  constructor(index: TranscriptIndex) {
    this.index = index;
  }

  get isComplete(): boolean {
    return this.missing().next().done ?? false;
  }

  readonly get = (name: ContentName): Excerpt | undefined => {
    for (const { from, starts } of this.found) {
      const start = starts.get(name);
      if (start !== undefined) return { start, end: start + namedLength(name), from };
    }
    return undefined;
  };

  /** Looks for what is still missing. Only copies of the right length are hashed. */
  async lookIn({ path, compressed, index }: Transcript, meter: ProgressMeter): Promise<void> {
    const lengths = new Set(this.missing().map(namedLength));
    if (lengths.size === 0) return;
    const candidates = sourcesWithLength(index.copies, lengths);
    if (candidates().next().done) return;
    const from = await Excerpts.open(path, compressed, candidates, meter);
    const starts = new Map<ContentName, number>();
    this.found.push({ from, starts });
    for (const span of candidates()) {
      getOrAdd(starts, from.name(span), () => span.start);
      await meter.advance(lengthOf(span));
    }
  }

  [Symbol.dispose](): void {
    for (const { from } of this.found) from[Symbol.dispose]();
  }

  private missing(): IteratorObject<ContentName> {
    return namesUsedIn(this.index).filter((name) => !this.get(name));
  }
}
