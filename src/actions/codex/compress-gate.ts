import { type CodexBinary, findCodexBinaries } from '../../agents/codex/binaries.ts';
import type { Lineage, Rollout } from '../../agents/codex/lineage.ts';
import { DAY, getOrAdd, once } from '../../model/collections.ts';
import type { Session } from '../../model/inventory.ts';
import { Refusal } from '../../model/refusal.ts';
import { settingsOrDefaults } from '../../system/settings.ts';
import { isAtLeast } from '../../system/versions.ts';
import type { Bench } from '../job.ts';

/** An older Codex drops a compressed thread from its index. */
const READS_ZSTD = '0.137.0';
/** An older one cannot resume the forks of a compressed thread. */
const READS_ZSTD_BASE = '0.152.0';
const RECENT_MS = 30 * DAY;

/** A Codex that uses a home. */
interface Reader {
  name: string;
  version: string | undefined;
}

/** The Codex that each client last started a thread with. It may be one that we cannot find, in a container say. */
function recentWriters(lineage: Lineage, sessions: Session[]): Reader[] {
  const latest = new Map<string | undefined, Rollout>();
  for (const file of sessions.flatMap((session) => session.transcripts)) {
    const rollout = Date.now() - file.modified < RECENT_MS ? lineage.at(file.path) : undefined;
    if (rollout?.head?.version && rollout.rolloutId > (latest.get(rollout.head.originator)?.rolloutId ?? '')) latest.set(rollout.head.originator, rollout);
  }
  return Array.from(latest, ([client, { head, threadId }]) => ({ name: `The Codex that ${client ?? 'a client'} started thread ${threadId} with`, version: head!.version }));
}

export type CompressGate = (session: Session) => Promise<void>;

/** Refuses unless there is evidence that every Codex which uses the session's home can read it compressed. */
export function compressGate({ host, inventory, codexHomes }: Omit<Bench, 'analyze'>, binaries?: () => CodexBinary[]): CompressGate {
  const found = binaries ?? once(() => findCodexBinaries(host, settingsOrDefaults(host).settings));
  const readersByHome = new Map<string, Reader[]>();
  return async (session) => {
    const lineage = await codexHomes(session.store).lineage();
    const readers = getOrAdd(readersByHome, session.store, () => [
      ...found().map(({ path, version }) => ({ name: path, version })),
      ...recentWriters(lineage, inventory.sessions.filter((other) => other.store === session.store)),
    ]);
    if (readers.length === 0) {
      throw new Refusal('unsupported', 'We found no Codex, so we cannot tell whether yours reads compressed sessions. Name it in CODEX_BIN or the codexBinary setting.');
    }
    const isBase = session.transcripts.some((file) => lineage.forkPoints(file.path).length > 0);
    const needed = isBase ? READS_ZSTD_BASE : READS_ZSTD;
    const tooOld = readers.find((reader) => !isAtLeast(reader.version, needed));
    if (!tooOld) return;
    const what = isBase ? 'a compressed session that has forks' : 'a compressed session';
    throw new Refusal('unsupported', `${tooOld.name} ${tooOld.version ? `is version ${tooOld.version}` : 'does not tell its version'}, and reading ${what} takes ${needed}. Update it first.`);
  };
}
