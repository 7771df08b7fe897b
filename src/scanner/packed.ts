import type { Analysis, Media, Savings } from '../model/analysis.ts';
import { combine, mediaFigures } from './summary.ts';

/** A file's analysis as JSON without its keys, which takes far less memory than its objects. */
export type PackedAnalysis = string;

type Rare = Pick<Analysis, 'growth' | 'readsReferences' | 'forkOf' | 'afterMedia' | 'problem'>;
type Fields = [
  counts: number[],
  kinds: [string, number, number][],
  media: Media[],
  trim: Savings['trim'],
  rare?: Rare,
];

export function pack(analysis: Analysis): PackedAnalysis {
  const {
    contentBytes,
    repeatedTextBytes,
    compactions,
    damagedLines,
    references,
    undoBytes,
    savings,
    growth,
    readsReferences,
    forkOf,
    afterMedia,
    problem,
  } = analysis;
  const fields: Fields = [
    [
      contentBytes,
      repeatedTextBytes,
      compactions,
      damagedLines,
      references,
      undoBytes,
      savings.optimize,
      savings.removeMedia,
      savings.compress,
    ],
    analysis.heaviestKinds.map(({ kind, count, bytes }) => [kind, count, bytes]),
    analysis.media,
    savings.trim,
  ];
  if (growth.length > 0 || readsReferences || forkOf || afterMedia || problem) {
    fields.push({ growth, readsReferences, forkOf, afterMedia, problem });
  }
  return JSON.stringify(fields);
}

function unpack(packed: PackedAnalysis): Analysis {
  const [counts, kinds, stored, trim, rare] = JSON.parse(packed) as Fields;
  const [
    contentBytes,
    repeatedTextBytes,
    compactions,
    damagedLines,
    references,
    undoBytes,
    optimize,
    removeMedia,
    compress,
  ] = counts;
  const { textBytes, mediaBytes, mediaCount, uniqueMediaCount, duplicateMediaBytes, media } =
    mediaFigures(stored, contentBytes);
  return {
    contentBytes,
    textBytes,
    mediaBytes,
    mediaCount,
    uniqueMediaCount,
    duplicateMediaBytes,
    media,
    repeatedTextBytes,
    compactions,
    damagedLines,
    heaviestKinds: kinds.map(([kind, count, bytes]) => ({ kind, count, bytes })),
    growth: rare?.growth ?? [],
    savings: { optimize, removeMedia, trim, compress },
    references,
    undoBytes,
    readsReferences: rare?.readsReferences ?? false,
    forkOf: rare?.forkOf,
    afterMedia: rare?.afterMedia,
    problem: rare?.problem,
  };
}

/** Sessions' analyses by their keys. Each is unpacked when it is asked for. */
export class Analyses {
  private readonly parts = new Map<string, PackedAnalysis[]>();

  set(key: string, parts: PackedAnalysis[]): void {
    this.parts.set(key, parts);
  }

  has(key: string): boolean {
    return this.parts.has(key);
  }

  get(key: string): Analysis | undefined {
    const parts = this.parts.get(key);
    return parts && combine(parts.map(unpack));
  }

  values(): IteratorObject<Analysis> {
    return this.parts.keys().map((key) => this.get(key)!);
  }
}
