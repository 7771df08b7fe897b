import { sum } from './collections.ts';

export const TRIM_CHOICES = {
  progress: 'Subagent progress',
  'tool-output': 'Tool output that only the UI shows',
  'bash-progress': 'Bash progress',
  thinking: 'Old thinking',
} as const;
export type TrimChoice = keyof typeof TRIM_CHOICES;

export interface TrimOptions {
  choices: TrimChoice[];
  /** Output shorter than this stays. */
  outputBytes: number;
  /** Thinking goes from the start through the last block of at least this size. */
  thinkingBytes: number;
}

export const DEFAULT_TRIM: TrimOptions = {
  choices: Object.keys(TRIM_CHOICES) as TrimChoice[],
  outputBytes: 10_000,
  thinkingBytes: 20_000,
};

/** One distinct picture, recording, video or PDF. */
export interface Media {
  fingerprint: number;
  mime: string;
  /** Base64 characters of one copy. */
  bytes: number;
  copies: number;
}

export interface RecordKind {
  kind: string;
  count: number;
  bytes: number;
}

/** Bytes that each action would free on disk. */
export interface Savings {
  optimize: number;
  removeMedia: number;
  trim: Partial<Record<TrimChoice, number>>;
  /** Always an estimate. */
  compress: number;
}

/** What a session's transcripts are made of. Sizes are of the content, after any decompression. */
export interface Analysis {
  contentBytes: number;
  textBytes: number;
  repeatedTextBytes: number;
  mediaBytes: number;
  mediaCount: number;
  uniqueMediaCount: number;
  duplicateMediaBytes: number;
  compactions: number;
  damagedLines: number;
  /** The most bytes in repeats first. */
  media: Media[];
  heaviestKinds: RecordKind[];
  /** The content's size at compactions, thinned to a few dozen points. */
  growth: { compaction: number; bytes: number }[];
  savings: Savings;
  references: number;
  /** Bytes that Undo would put back. */
  undoBytes: number;
  /** Continuing this session, or a fork of it, would send the model a reference. */
  readsReferences: boolean;
  /** The thread that this one was forked from. */
  forkOf?: string;
  /** What Remove media would take besides, and whether an unfinished turn keeps it from running. */
  afterMedia?: { note?: string; isBlocked?: boolean };
  /** Why it is never rewritten. */
  problem?: string;
}

export const repeatedBytes = (analysis: Analysis): number =>
  analysis.duplicateMediaBytes + analysis.repeatedTextBytes;

export const trimSaving = ({ savings }: Analysis): number =>
  sum(Object.values(savings.trim), (bytes) => bytes);

/** Every stored media byte is in exactly one pool. */
export interface Pools {
  withinSessions: number;
  acrossSessions: number;
  unique: number;
}

/** Adds up the pools of the analyses that it is shown. */
export class PoolCounter {
  readonly pools: Pools = { withinSessions: 0, acrossSessions: 0, unique: 0 };
  private readonly seen = new Set<number>();

  add(analysis: Analysis): this {
    this.pools.withinSessions += analysis.duplicateMediaBytes;
    for (const { fingerprint, bytes } of analysis.media) {
      this.pools[this.seen.has(fingerprint) ? 'acrossSessions' : 'unique'] += bytes;
      this.seen.add(fingerprint);
    }
    return this;
  }
}

export const mediaPools = (analyses: Analysis[]): Pools =>
  analyses.reduce((counter, analysis) => counter.add(analysis), new PoolCounter()).pools;

const EXTENSIONS =
  /^(?:image|audio|video)\/(png|jpeg|gif|webp|bmp|avif|svg|wav|mpeg|ogg|mp4|webm)\b/;

/** Only these, since the type comes from the conversation and the name decides what opens the file. */
export const extensionFor = (mime: string): string =>
  EXTENSIONS.exec(mime.toLowerCase())?.[1].replace('mpeg', 'mp3') ?? 'bin';
