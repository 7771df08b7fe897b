import coerce from 'semver/functions/coerce.js';
import gte from 'semver/functions/gte.js';

/** The first version number in a text. */
export const versionIn = (text: string | undefined): string | undefined => coerce(text, { includePrerelease: true })?.version;

/** False for a text with no version in it. */
export function isAtLeast(text: string | undefined, oldest: string): boolean {
  const version = versionIn(text);
  return version !== undefined && gte(version, oldest);
}

/** For names with version numbers in them, oldest first. */
export const byVersion = (a: string, b: string): number => a.localeCompare(b, 'en', { numeric: true });
