import path from 'node:path';
import { FileSource } from '../../jsonl/source.ts';
import type { Agent } from '../agent.ts';

const FOLDER = 'tool-results';
/** Enough for an id and the separator after it, however that is escaped. */
const LEAD = 48;

/** A fork copies the conversation, but still points at its parent's large tool results. */
export const toolResults: Agent['sharing'] = {
  folderOf: (session) => path.join(path.dirname(session.path), session.id, FOLDER),

  ownersNamedIn(file) {
    const ids = new Set<string>();
    const buffer = Buffer.alloc(1 << 20);
    const overlap = LEAD + FOLDER.length;
    using source = new FileSource(file);
    for (let count = source.read(buffer.subarray(overlap)); count > 0; count = source.read(buffer.subarray(overlap))) {
      const bytes = buffer.subarray(0, overlap + count);
      for (let at = bytes.indexOf(FOLDER, LEAD); at >= 0; at = bytes.indexOf(FOLDER, at + 1)) {
        const id = /([0-9a-f-]{36})(?:[\\/]+|\\u002f)$/i.exec(bytes.toString('latin1', at - LEAD, at))?.[1];
        if (id) ids.add(id);
      }
      buffer.copyWithin(0, count, count + overlap);
    }
    return Promise.resolve([...ids]);
  },
};
