import { lengthOf } from '../../jsonl/outline.ts';
import type { Pace } from '../../jsonl/pace.ts';
import { type ContentName, namedLength } from '../../transcript/content-name.ts';
import { sourcesWithLength } from '../../transcript/copy-table.ts';
import type { TranscriptIndex } from '../../transcript/index.ts';
import { namesIn } from '../../transcript/recipe.ts';
import type { Excerpt } from './edits.ts';
import { Excerpts } from './excerpts.ts';
import type { Transcript } from './transcript.ts';

/** Finds the content that a transcript's references name. */
export class Sources implements Disposable {
  private readonly missing = new Set<ContentName>();
  private readonly found = new Map<ContentName, Excerpt>();
  private readonly opened: Excerpts[] = [];

  constructor(index: TranscriptIndex) {
    for (const reference of index.references) this.missing.add(reference.content);
    for (const recipe of index.recipes) for (const { step } of recipe.steps) for (const name of namesIn(step)) this.missing.add(name);
  }

  get isComplete(): boolean {
    return this.missing.size === 0;
  }

  get(name: ContentName): Excerpt | undefined {
    return this.found.get(name);
  }

  /** Looks for what is still missing. Only copies of the right length are hashed. */
  async lookIn({ path, compressed, index }: Transcript, pace: Pace): Promise<void> {
    const candidates = this.isComplete ? [] : sourcesWithLength(index.copies, new Set(Array.from(this.missing, namedLength)));
    if (candidates.length === 0) return;
    const from = await Excerpts.open(path, compressed, () => candidates, pace);
    this.opened.push(from);
    for (const span of candidates.sort((a, b) => a.start - b.start)) {
      const name = from.name(span);
      if (this.missing.delete(name)) this.found.set(name, { start: span.start, end: span.end, from });
      if (this.isComplete) return;
      await pace.advance(lengthOf(span));
    }
  }

  [Symbol.dispose](): void {
    for (const excerpts of this.opened) excerpts[Symbol.dispose]();
  }
}
