import fs from 'node:fs';
import path from 'node:path';
import { throttled } from '../model/collections.ts';
import { ifPresent, isInside } from './files.ts';

export interface Mount {
  at: string;
  /** For a bind mount, the other paths under which the same folder is found. */
  sources: string[];
}

/** The kernel writes a space, tab, newline or backslash as three octal digits. */
const unescapePath = (text: string): string =>
  text.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8)));

function readMounts(): Mount[] {
  const table = ifPresent(() => fs.readFileSync('/proc/self/mountinfo', 'utf8')) ?? '';
  const rows = Array.from(
    table.matchAll(/^\S+ \S+ (\S+) (\S+) (\S+) /gm),
    ([, device, root, at]) => ({ device, root: unescapePath(root), at: unescapePath(at) }),
  );
  const byDevice = Map.groupBy(rows, (row) => row.device);
  return rows.map(({ device, root, at }) => {
    const wider = byDevice
      .get(device)!
      .filter((other) => other.root !== root && (other.root === '/' || isInside(other.root, root)));
    return {
      at,
      sources: wider.map((other) => path.join(other.at, path.relative(other.root, root))),
    };
  });
}

/**
 * Linux's mounts. A bind mount has the device number of the folder around it, so only this table shows it.
 * Other systems have none, and there a mounted volume is known by its device.
 */
export const listMounts = throttled(readMounts);
