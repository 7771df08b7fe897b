import { createBirpc } from 'birpc';
import type { HostCalls, PageCalls } from '../src/model/dashboard-protocol.ts';

const editor = acquireVsCodeApi();

/** Filled in by the page, once its parts exist. */
export const page: PageCalls = { changed: () => {}, go: () => {}, progress: () => {} };

export const host = createBirpc<HostCalls, PageCalls>(page, {
  post: (message) => editor.postMessage(message),
  on: (listen) => window.addEventListener('message', (event) => listen(event.data)),
  timeout: -1,
});

/** Makes a loader of which only the latest call is shown, however the answers are ordered. */
export function latestOnly<T>(load: () => Promise<T>, show: (loaded: T) => void): () => Promise<void> {
  let calls = 0;
  return async () => {
    const call = ++calls;
    const loaded = await load();
    if (call === calls) show(loaded);
  };
}
