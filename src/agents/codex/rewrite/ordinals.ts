import { LABEL, type Span } from '../../../jsonl/outline.ts';
import { readSource } from '../../../jsonl/read.ts';
import { isCompressed, openSource } from '../../../jsonl/source.ts';

const SHAPE = { keys: { ordinal: LABEL } };

/** For each ordinal, the offsets that lie after the record before it and not after its own. They differ only by blank or damaged lines. */
export type Boundaries = Map<number, Span>;

export async function findBoundaries(
  file: string,
  ordinals: Iterable<number>,
  compressed = isCompressed(file),
): Promise<Boundaries> {
  const wanted = [...new Set(ordinals)].sort((a, b) => b - a);
  const boundaries: Boundaries = new Map();
  if (wanted.length === 0) return boundaries;
  let last = -1;
  let lastEnd = 0;
  using source = openSource(file, compressed);
  const length = await readSource(source, SHAPE, ({ record, start, end }) => {
    const ordinal = record?.integer('ordinal');
    if (ordinal === undefined) return true;
    while (wanted.length > 0 && wanted.at(-1)! <= ordinal) {
      boundaries.set(wanted.pop()!, { start: lastEnd, end: start });
    }
    last = ordinal;
    lastEnd = end;
    return wanted.length > 0;
  });
  if (wanted.includes(last + 1)) boundaries.set(last + 1, { start: lastEnd, end: length });
  return boundaries;
}

/** The offset nearest to a guess that is right for an ordinal. Undefined if the rollout does not reach that far. */
export function offsetFor(
  boundaries: Boundaries,
  ordinal: number,
  guess: number,
): number | undefined {
  const boundary = boundaries.get(ordinal);
  return boundary && Math.min(boundary.end, Math.max(boundary.start, guess));
}
