import { isCompressed } from '../jsonl/source.ts';
import type {
  Analysis,
  Media,
  RecordKind,
  Savings,
  TrimChoice,
  TrimOptions,
} from '../model/analysis.ts';
import { getOrAdd, largestFirst, sum } from '../model/collections.ts';
import type { StoredFile } from '../model/inventory.ts';
import type { TranscriptIndex } from '../transcript/index.ts';
import { problemOf } from '../transcript/indexer.ts';
import type { ForkPoint, TranscriptRules } from '../transcript/rules.ts';
import {
  chosenCuts,
  duplicateSavings,
  editSavings,
  mediaEdits,
  referenceTotals,
  trimSavings,
} from '../transcript/savings.ts';

const KINDS_SHOWN = 5;
const GROWTH_POINTS = 40;
const BLOCK = 4096;
/** zstd finds a repeat only this near. */
const COMPRESSION_REACH = 128 << 20;
const COMPRESSED_TEXT = 0.2;
const COMPRESSED_BASE64 = 0.75;

const NO_SAVINGS: Savings = { optimize: 0, removeMedia: 0, trim: {}, compress: 0 };

type MediaFigures = Pick<
  Analysis,
  | 'contentBytes'
  | 'textBytes'
  | 'media'
  | 'mediaBytes'
  | 'mediaCount'
  | 'uniqueMediaCount'
  | 'duplicateMediaBytes'
>;

const repeatsOf = ({ bytes, copies }: Media): number => bytes * (copies - 1);

export function mediaFigures(media: Media[], contentBytes: number): MediaFigures {
  const mediaBytes = sum(media, ({ bytes, copies }) => bytes * copies);
  return {
    contentBytes,
    textBytes: contentBytes - mediaBytes,
    mediaBytes,
    mediaCount: sum(media, ({ copies }) => copies),
    uniqueMediaCount: media.length,
    duplicateMediaBytes: sum(media, repeatsOf),
    media: media.sort((a, b) => repeatsOf(b) - repeatsOf(a) || b.bytes - a.bytes),
  };
}

/** What is known of a file that could not be read. */
export const unreadable = (file: StoredFile, problem: string): Analysis => ({
  ...mediaFigures([], file.length),
  repeatedTextBytes: 0,
  compactions: 0,
  damagedLines: 0,
  heaviestKinds: [],
  growth: [],
  savings: NO_SAVINGS,
  references: 0,
  undoBytes: 0,
  readsReferences: false,
  problem,
});

const thin = <T>(points: T[]): T[] =>
  points.filter((_, i) => (points.length - 1 - i) % Math.ceil(points.length / GROWTH_POINTS) === 0);

export interface SummaryOptions {
  forkPoints: ForkPoint[];
  trim: TrimOptions;
}

export function summarize(
  file: StoredFile,
  rules: TranscriptRules,
  index: TranscriptIndex,
  { forkPoints, trim }: SummaryOptions,
): Analysis {
  const figures = mediaFigures(
    Array.from(index.media.values(), ({ fingerprint, mime, bytes, copies }) => ({
      fingerprint,
      mime,
      bytes,
      copies,
    })),
    index.length,
  );
  const uniqueMedia = figures.mediaBytes - figures.duplicateMediaBytes;
  const compressedSize = (media: number, text: number): number =>
    media * COMPRESSED_BASE64 + text * COMPRESSED_TEXT;
  // Space comes back in whole blocks. A compressed file gives back its share.
  const onDisk = (saved: number): number => {
    if (isCompressed(file.path)) {
      return Math.round((file.bytes * Math.max(0, saved)) / index.length);
    }
    return Math.min(
      file.bytes,
      Math.max(
        0,
        BLOCK * (Math.ceil(index.length / BLOCK) - Math.ceil((index.length - saved) / BLOCK)),
      ),
    );
  };
  const problem = problemOf(file.path, rules, index);
  const { edits, ...afterMedia } = rules.afterRemovingMedia?.(index) ?? {};
  const trimmed = Object.entries(trimSavings(chosenCuts(rules, index, trim))).map(
    ([choice, saved]) => [choice, onDisk(saved)],
  );
  const leftByCompress = compressedSize(
    uniqueMedia < COMPRESSION_REACH ? uniqueMedia : figures.mediaBytes,
    figures.textBytes - index.repeatedTextBytes,
  );
  const savings: Savings = {
    optimize: onDisk(duplicateSavings(index, rules.unread(index, forkPoints))),
    removeMedia: onDisk(editSavings(mediaEdits(index, edits))),
    trim: Object.fromEntries(trimmed),
    compress: isCompressed(file.path) ? 0 : onDisk(index.length - leftByCompress),
  };
  return {
    ...figures,
    repeatedTextBytes: index.repeatedTextBytes,
    compactions: index.compactions.length,
    damagedLines: index.damagedLines + Number(index.isTorn),
    heaviestKinds: Array.from(index.kinds, ([kind, tally]) => ({ kind, ...tally }))
      .sort(largestFirst)
      .slice(0, KINDS_SHOWN),
    growth: thin(index.compactions.map((bytes, i) => ({ compaction: i + 1, bytes }))),
    savings: problem ? NO_SAVINGS : savings,
    ...referenceTotals(index),
    readsReferences: rules.readsReferences?.(index, forkPoints) ?? false,
    forkOf: rules.forkOf?.(index),
    afterMedia: index.mediaRemovals.length > 0 ? afterMedia : undefined,
    problem,
  };
}

/** A session's analysis, from those of its transcripts in their order. */
export function combine(parts: Analysis[]): Analysis {
  if (parts.length === 1) return parts[0];
  const media = new Map<number, Media>();
  const kinds = new Map<string, RecordKind>();
  const trim: Savings['trim'] = {};
  const growth: Analysis['growth'] = [];
  let compactions = 0;
  let bytes = 0;
  for (const part of parts) {
    for (const one of part.media) {
      getOrAdd(media, one.fingerprint, () => ({ ...one, copies: 0 })).copies += one.copies;
    }
    for (const { kind, count, bytes } of part.heaviestKinds) {
      const known = kinds.get(kind);
      kinds.set(kind, {
        kind,
        count: count + (known?.count ?? 0),
        bytes: bytes + (known?.bytes ?? 0),
      });
    }
    for (const [choice, saved] of Object.entries(part.savings.trim) as [TrimChoice, number][]) {
      trim[choice] = (trim[choice] ?? 0) + saved;
    }
    growth.push(
      ...part.growth.map((point) => ({
        compaction: compactions + point.compaction,
        bytes: bytes + point.bytes,
      })),
    );
    compactions += part.compactions;
    bytes += part.contentBytes;
  }
  const total = (figure: (part: Analysis) => number): number => sum(parts, figure);
  return {
    ...mediaFigures([...media.values()], bytes),
    repeatedTextBytes: total((part) => part.repeatedTextBytes),
    compactions,
    damagedLines: total((part) => part.damagedLines),
    heaviestKinds: [...kinds.values()].sort(largestFirst).slice(0, KINDS_SHOWN),
    growth: thin(growth),
    savings: {
      optimize: total((part) => part.savings.optimize),
      removeMedia: total((part) => part.savings.removeMedia),
      trim,
      compress: total((part) => part.savings.compress),
    },
    references: total((part) => part.references),
    undoBytes: total((part) => part.undoBytes),
    readsReferences: parts.some((part) => part.readsReferences),
    forkOf: parts[0].forkOf,
    afterMedia: parts.findLast((part) => part.afterMedia)?.afterMedia,
    // A legacy copy beside a journal does not stand in the journal's way.
    problem: parts.at(-1)!.problem,
  };
}
