import fs from 'node:fs';
import path from 'node:path';
import { extensionFor } from '../../model/analysis.ts';
import type { Session } from '../../model/inventory.ts';
import { Pictures } from '../../scanner/pictures.ts';
import { Room } from '../../storage/room.ts';
import type { ProgressMeter } from '../../system/progress-meter.ts';

/** Hands out sessions' pictures, one at a time or into a folder. */
export class Gallery {
  private readonly pictures = new Pictures();

  async read(session: Session, fingerprint: number): Promise<Uint8Array | undefined> {
    // A copy, since a small buffer shares its memory with others, all of which would be sent.
    for await (const { data } of this.pictures.read(
      session,
      (media) => media.fingerprint === fingerprint,
    )) {
      return new Uint8Array(data);
    }
    return undefined;
  }

  /** Each distinct picture once, in a subfolder per session. No file is overwritten. Resolves to their number. */
  async save(sessions: Session[], folder: string, meter: ProgressMeter): Promise<number> {
    let saved = 0;
    for (const session of sessions) {
      const target = path.join(folder, session.id.replace(/[^\w-]/g, '_'));
      let number = 0;
      for await (const { mime, fingerprint, data } of this.pictures.read(
        session,
        () => true,
        meter,
      )) {
        fs.mkdirSync(target, { recursive: true });
        new Room(target).require(data.length);
        const file = path.join(
          target,
          `${String(++number).padStart(4, '0')}-${fingerprint.toString(36)}.${extensionFor(mime)}`,
        );
        // The name says what the content is, so a file that has it is this picture from an earlier save.
        if (fs.statSync(file, { throwIfNoEntry: false })?.size !== data.length) {
          fs.writeFileSync(file, data, { flag: 'wx', flush: true });
        }
        saved++;
      }
    }
    return saved;
  }
}
