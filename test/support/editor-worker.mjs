// Runs the editor's worker on a home, and prints a line for each change that it tells of.
import { Worker } from 'node:worker_threads';
import { createBirpc } from 'birpc';

const [bundle, home] = process.argv.slice(2);
const worker = new Worker(bundle, {
  workerData: { home, isNamed: true, platform: process.platform, env: {} },
});
const events = {
  changed: ({ bytes, isAnalysing }) => console.log(JSON.stringify({ bytes, isAnalysing })),
  progress() {},
  ranUnattended() {},
  log() {},
};
await createBirpc(events, {
  post: (message) => worker.postMessage(message),
  on: (listen) => worker.on('message', listen),
}).refresh();
process.stdin.on('end', () => process.exit()).resume();
