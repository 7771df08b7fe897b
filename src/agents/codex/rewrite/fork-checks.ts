import fs from 'node:fs';
import { lengthOf } from '../../../jsonl/outline.ts';
import { isCompressed } from '../../../jsonl/source.ts';
import { refusals } from '../../../model/refusals.ts';
import type { Journal } from '../../../storage/journal.ts';
import type { OpenFiles } from '../../../system/open-files.ts';
import type { CodexHome } from '../home/codex-home.ts';
import type { Lineage, Rollout } from '../home/lineage.ts';
import type { ForkLink } from './fork-link.ts';
import { findBoundaries, offsetFor } from './ordinals.ts';

const UUID_LENGTH = 36;

/** Refuses a rewrite that would move offsets which we could not all make right. */
export function checkForks(
  home: CodexHome,
  lineage: Lineage,
  rollout: Rollout,
  open: OpenFiles,
): void {
  const doubt = home.doubtAboutForks(rollout);
  if (doubt) throw doubt;
  home.checkOwnsDatabases(rollout);
  for (const fork of lineage.dependentsOf(rollout.rolloutId)) {
    const stats = fs.lstatSync(fork.path);
    if (stats.nlink > 1 || !stats.isFile()) throw refusals.hardLinked(fork.path);
    if (lengthOf(fork.head!.base!.idAt) !== UUID_LENGTH) throw refusals.unknownForkHead(fork.path);
    if (open.has(fork.path)) {
      throw fork.threadId === rollout.threadId
        ? refusals.threadOpen()
        : refusals.forkOpen(fork.threadId);
    }
  }
}

/** Refuses unless each fork's offset falls between the same two records in the new file. */
export async function checkNewOffsets(
  { entry }: Journal,
  rolloutId: string,
  links: ForkLink[],
  moved: (offset: number) => number,
): Promise<void> {
  const boundaries = await findBoundaries(
    entry.temp,
    links.map((link) => link.base.ordinal),
    isCompressed(entry.target),
  );
  for (const { base, rollout: fork } of links) {
    if (
      base.rolloutId !== rolloutId ||
      offsetFor(boundaries, base.ordinal, moved(base.offset)) !== moved(base.offset)
    ) {
      throw refusals.forkInsideRecord(fork.path);
    }
  }
}
