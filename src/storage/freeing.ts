import fs from 'node:fs';
import { attempt } from '../system/files.ts';

let allClosed: Promise<unknown> = Promise.resolve();

function closeMeanwhile(descriptor: number): void {
  const closed = new Promise((resolve) => fs.close(descriptor, resolve));
  allClosed = allClosed.then(() => closed);
}

/**
 * Removes a file's name at once. The system frees its blocks when it is last closed,
 * which can take a third of a rewrite's time, so another thread does that.
 */
export function unlinkLarge(file: string): void {
  // Windows may keep the name for as long as the file is open.
  const descriptor =
    process.platform === 'win32' ? undefined : attempt(() => fs.openSync(file, 'r'));
  try {
    fs.unlinkSync(file);
  } finally {
    if (descriptor !== undefined) closeMeanwhile(descriptor);
  }
}

/** Resolves when the space of all those files is back. */
export const spaceFreed = (): Promise<unknown> => allClosed;
