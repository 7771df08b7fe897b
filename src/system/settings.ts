import path from 'node:path';
import * as v from 'valibot';
import type { Problem } from '../model/inventory.ts';
import { reasonOf, UsageError } from '../model/refusal.ts';
import { ifPresent, readJson, replaceFile } from './files.ts';
import { type Host, ownFolders } from './host.ts';

const DAYS_RULE = 'must be a whole number from 0 to 3650 (0 keeps data forever)';
export const Days = v.pipe(v.number(DAYS_RULE), v.integer(DAYS_RULE), v.minValue(0, DAYS_RULE), v.maxValue(3650, DAYS_RULE));
const Path = v.pipe(
  v.string(),
  v.check((text) => path.isAbsolute(text) || /^~[\\/]/.test(text), 'must be an absolute path, or start with ~/'),
);
const list = <T extends v.GenericSchema>(item: T): v.OptionalSchema<v.ArraySchema<T, undefined>, () => []> =>
  v.optional(v.array(item), (): [] => []);

const Schema = v.strictObject(
  {
    codexDataRetentionDays: v.optional(Days, 90),
    /** Present while a shorter retention, set through MCP, waits for a person. */
    confirmedRetentionDays: v.optional(Days),
    generatedHomes: list(v.strictObject({ folder: Path, projectList: v.optional(Path) })),
    reclaimHomes: list(Path),
    extraStores: list(v.strictObject({ agent: v.picklist(['codex', 'claude-code', 'gemini']), root: Path })),
    keptSessions: list(v.string()),
    automaticCare: v.optional(v.boolean()),
    codexBinary: v.optional(Path),
  },
  'is not a setting',
);

export type Settings = v.InferOutput<typeof Schema>;
export type SettingKey = keyof Settings;
export const SETTING_KEYS = Object.keys(Schema.entries) as SettingKey[];

export const settingsFile = (host: Host): string => path.join(ownFolders(host).config, 'settings.json');

export const expandHome = (host: Host, setting: string): string =>
  path.resolve(setting.startsWith('~') ? path.join(host.home, setting.slice(1)) : setting);

export const describeIssue = (issue: v.BaseIssue<unknown>): string => `${v.getDotPath(issue) ?? 'the content'}: ${issue.message}`;

function readStored(host: Host): object {
  const stored = ifPresent(() => readJson(settingsFile(host)));
  if (stored === undefined) return {};
  if (typeof stored !== 'object' || stored === null || Array.isArray(stored)) throw new Error('it does not hold a JSON object');
  return stored;
}

/** Throws, naming the fault, if the file is damaged. */
export function readSettings(host: Host): Settings {
  try {
    return v.parse(Schema, readStored(host));
  } catch (error) {
    const fault = v.isValiError(error) ? describeIssue(error.issues[0]) : reasonOf(error);
    throw new Error(`The settings file ${settingsFile(host)} is damaged: ${fault}`, { cause: error });
  }
}

/** For looking only: the defaults stand in for a damaged file. */
export function settingsOrDefaults(host: Host): { settings: Settings; problem?: Problem } {
  try {
    return { settings: readSettings(host) };
  } catch (error) {
    return { settings: v.parse(Schema, {}), problem: { path: settingsFile(host), reason: reasonOf(error) } };
  }
}

/** An undefined value returns a setting to its default. */
export function changeSettings(host: Host, changes: Partial<Record<SettingKey, unknown>>): Settings {
  let stored: object;
  try {
    stored = readStored(host);
  } catch {
    return readSettings(host);
  }
  // Whoever sets the retention directly has confirmed it.
  const confirmed = 'codexDataRetentionDays' in changes ? { confirmedRetentionDays: undefined } : {};
  const changed = { ...stored, ...confirmed, ...changes };
  const result = v.safeParse(Schema, changed);
  if (!result.success) throw new UsageError(describeIssue(result.issues[0]));
  replaceFile(settingsFile(host), `${JSON.stringify(changed, null, 2)}\n`);
  return result.output;
}

/** Sets the retention on behalf of a program. A shorter one waits for a person. */
export function proposeRetention(host: Host, days: number): Settings {
  const settings = readSettings(host);
  const inForce = settings.confirmedRetentionDays ?? settings.codexDataRetentionDays;
  const isShorter = (days || Infinity) < (inForce || Infinity);
  return changeSettings(host, { codexDataRetentionDays: days, confirmedRetentionDays: isShorter ? inForce : undefined });
}
