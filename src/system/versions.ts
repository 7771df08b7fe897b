import coerce from 'semver/functions/coerce.js';
import gte from 'semver/functions/gte.js';

/** The first version number in a text. */
export const versionIn = (text: string | undefined): string | undefined =>
  coerce(text, { includePrerelease: true })?.version;

/** False for a text with no version in it. */
export function isAtLeast(text: string | undefined, oldest: string): boolean {
  const version = versionIn(text);
  return version !== undefined && gte(version, oldest);
}

/** A name such as `v1.0.102-0` or `2026.01.02-abc`. Agents' versions are not all semver. */
function partsOf(name: string): { numbers: string; suffix: string } {
  const [, numbers = '', suffix = ''] = /(\d+(?:\.\d+)+)(.*)$/s.exec(name) ?? [];
  return { numbers, suffix };
}

const byNumbers = (a: string, b: string): number => a.localeCompare(b, 'en', { numeric: true });

/** A suffix can also be a system's name or a hash, which say nothing of order. */
const PRERELEASE = /^-(\d{1,4}|(alpha|beta|rc|pre|preview|dev|nightly)[.\d]*)(?=$|-)/;

export const isPrerelease = (name: string): boolean => PRERELEASE.test(partsOf(name).suffix);

/** For names with version numbers in them, oldest first. 0 if we cannot tell which is older. */
export function byVersion(a: string, b: string): number {
  const first = partsOf(a);
  const second = partsOf(b);
  const [firstPrerelease, secondPrerelease] = [first, second].map(
    ({ suffix }) => PRERELEASE.exec(suffix)?.[0],
  );
  const byPrerelease =
    firstPrerelease && secondPrerelease
      ? byNumbers(firstPrerelease, secondPrerelease)
      : Number(!firstPrerelease) - Number(!secondPrerelease);
  return byNumbers(first.numbers, second.numbers) || byPrerelease;
}
