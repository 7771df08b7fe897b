import type { Pace } from '../../jsonl/pace.ts';
import { isCompressed } from '../../jsonl/source.ts';
import { indexTranscript } from '../../scanner/indexer.ts';
import type { TranscriptIndex, TranscriptRules } from '../../transcript/index.ts';

/** A file that has been read through. */
export interface Transcript {
  path: string;
  compressed: boolean;
  rules: TranscriptRules;
  index: TranscriptIndex;
}

export async function readTranscript(path: string, rules: TranscriptRules, pace: Pace, compressed = isCompressed(path)): Promise<Transcript> {
  return { path, compressed, rules, index: (await indexTranscript(path, rules, { pace, compressed })).index };
}
