import { type CodexBinary, findCodexBinaries } from '../../agents/codex/binaries.ts';
import { isPaginated, type Lineage, type Rollout } from '../../agents/codex/lineage.ts';
import { DAY, getOrAdd, once } from '../../model/collections.ts';
import { type Session, sessionsByStore } from '../../model/inventory.ts';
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
export function compressGate({ host, inventory, codexHomes, pace }: Omit<Bench, 'analyze'>, binaries?: () => Promise<CodexBinary[]>): CompressGate {
  const found = binaries ?? once(() => findCodexBinaries(host, settingsOrDefaults(host).settings, pace.signal));
  const readersByHome = new Map<string, Reader[]>();
  return async (session) => {
    const home = codexHomes.at(session.store);
    const [lineage, installed] = [await home.lineage(), await found()];
    const readers = getOrAdd(readersByHome, session.store, () => [
      ...installed.map(({ path, version }) => ({ name: path, version })),
      ...recentWriters(lineage, sessionsByStore(inventory).get(session.store) ?? []),
    ]);
    if (readers.length === 0) {
      throw new Refusal('unsupported', 'We found no Codex, so we cannot tell whether yours reads compressed sessions. Name it in CODEX_BIN or the codexBinary setting.');
    }
    const rollouts = session.transcripts.flatMap((file) => lineage.at(file.path) ?? []);
    const isBase = rollouts.some((rollout) => lineage.dependentsOf(rollout.rolloutId).length > 0 || (isPaginated(rollout) && home.doubtAboutForks(rollout)));
    const needed = isBase ? READS_ZSTD_BASE : READS_ZSTD;
    const tooOld = readers.find((reader) => !isAtLeast(reader.version, needed));
    if (!tooOld) return;
    const what = isBase ? 'a compressed session that may have forks' : 'a compressed session';
    throw new Refusal('unsupported', `${tooOld.name} ${tooOld.version ? `is version ${tooOld.version}` : 'does not tell its version'}, and reading ${what} takes ${needed}. Update it first.`);
  };
}
