import { formatBytes } from '../model/format.ts';
import { freeBytes } from '../system/files.ts';

const RESERVE = 1e9;

/** The free space that a job may use. The rest is left for the agents, which keep writing. */
export class Room {
  private readonly folder: string;
  private readonly reserve: number;

  constructor(folder: string) {
    this.folder = folder;
    this.reserve = Math.min(RESERVE, freeBytes(folder) / 2);
  }

  require(bytes: number): void {
    const free = freeBytes(this.folder);
    if (free - bytes >= this.reserve) return;
    const amounts = `it needs ${formatBytes(bytes)} more, and ${formatBytes(free)} is free, of which ${formatBytes(this.reserve)} stays free for your agents`;
    throw new Error(`Not enough free space: ${amounts}. Free some first, with Clean or on smaller sessions.`);
  }
}
