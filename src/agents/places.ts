import type { Place } from './agent.ts';

export const logs = (at: string, what = 'Logs'): Place => ({
  at,
  category: 'logs',
  clean: { what, cost: 'Past diagnostics are gone.', when: 'closed' },
});

export const cache = (at: string, what: string, cost = 'It is built again when needed.'): Place => ({
  at,
  category: 'caches',
  clean: { what, cost, when: 'closed' },
});

export const temp = (at: string, what: string, when: 'closed' | 'stale' = 'closed'): Place => ({
  at,
  category: 'temp',
  clean: { what, cost: 'Nothing: it is left over from earlier runs.', when },
});

export const oldVersions = (at: string, launchers: string[] = []): Place => ({
  at,
  category: 'old-versions',
  clean: { what: 'An old version', cost: 'Going back to it needs a download.', when: 'unused', launchers },
});

export const kept = (at: string): Place => ({ at, category: 'protected' });

export const CHROMIUM_CACHES = '{Cache,Code Cache,GPUCache,Dawn*Cache}';
export const EDITOR_CACHES = '{Cache,Code Cache,GPUCache,Dawn*Cache,CachedData,CachedExtensionVSIXs}';
