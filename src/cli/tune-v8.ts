import v8 from 'node:v8';

const FLAGS = [
  // We keep little, so collecting early is cheap, and a growing heap would only cost memory.
  '--semi-space-growth-factor=1',
  '--heap-growing-percent=20',
  // Most runs are short: more compilers only take turns from the work, and large functions are compiled too late.
  '--concurrent-turbofan-max-threads=1',
  '--max-inlined-bytecode-size=120',
];

/** For our own process only. An editor's extension host is shared with others. */
export function tuneV8(): void {
  const setFlags = (): void => v8.setFlagsFromString(FLAGS.join(' '));
  setFlags();
  // V8 sets the first one back whenever a thread starts.
  process.on('worker', (worker) => worker.once('online', setFlags));
}
