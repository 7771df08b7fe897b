import { isCompressed } from '../../jsonl/source.ts';
import { type IndexOptions, indexTranscript } from '../../scanner/indexer.ts';
import type { TranscriptIndex, TranscriptRules } from '../../transcript/index.ts';

/** A file that has been read through. */
export interface Transcript {
  path: string;
  compressed: boolean;
  rules: TranscriptRules;
  index: TranscriptIndex;
}

export async function readTranscript(path: string, rules: TranscriptRules, options: IndexOptions): Promise<Transcript> {
  return { path, compressed: options.compressed ?? isCompressed(path), rules, index: (await indexTranscript(path, rules, options)).index };
}
