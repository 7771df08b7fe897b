import type { BackendContext } from '../agents/backend.ts';
import type { Inventory } from '../model/inventory.ts';
import { settingsOrDefaults } from '../settings/settings-file.ts';
import { Activity } from '../system/activity.ts';
import type { FileCaches } from '../system/cache.ts';
import type { Host } from '../system/host.ts';
import { ProgressMeter } from '../system/progress-meter.ts';

const NO_STORES: Inventory = { stores: [], sessions: [], problems: [] };

/** A fresh view of the machine, in which no backend remembers anything but what is cached. */
export function newContext(
  host: Host,
  caches: FileCaches,
  changes: Partial<BackendContext> = {},
): BackendContext {
  return {
    host,
    caches,
    inventory: NO_STORES,
    activity: new Activity(),
    meter: new ProgressMeter(),
    settings: () => settingsOrDefaults(host),
    ...changes,
  };
}
