import fs from 'node:fs';
import { isCompressed } from '../../../jsonl/source.ts';
import type { Journal } from '../../../storage/journal.ts';
import { inodeOf } from '../../../system/files.ts';
import type { Lineage } from '../home/lineage.ts';

/** If Compress or its Undo is killed while both files are there, Codex goes on with the plain one, and archives only that. */
export function dropStaleTwin({ entry }: Journal, lineage: Lineage): void {
  const { path, target, written, oldLength } = entry;
  if (path === target) return;
  const compressed = lineage.at(isCompressed(target) ? target : path);
  const plain =
    compressed && lineage.withId(compressed.rolloutId).find((twin) => !isCompressed(twin.path));
  if (!plain) return;
  const isSuperseded = isCompressed(target)
    ? inodeOf(target) === written?.inode && fs.statSync(plain.path).size >= oldLength
    : inodeOf(plain.path) === written?.inode;
  if (isSuperseded) fs.unlinkSync(compressed.path);
}
