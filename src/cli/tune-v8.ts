import v8 from 'node:v8';

/** We keep little, so collecting early is cheap, and a growing heap would only cost memory. */
const SMALL_HEAP = '--semi-space-growth-factor=1 --heap-growing-percent=20 --no-parallel-scavenge';
/** Most runs are short: more compilers only take turns from the work, and what is compiled in large pieces comes too late. */
const QUICK_COMPILER = '--concurrent-turbofan-max-threads=1 --max-inlined-bytecode-size=120 --no-baseline-batch-compilation';
/** A run that ends within this need not give memory back, which takes time. */
const SHORT_RUN_MS = 400;

/** For our own process only. An editor's extension host is shared with others. */
export function tuneV8(): void {
  v8.setFlagsFromString(`${SMALL_HEAP} ${QUICK_COMPILER}`);
  setTimeout(() => v8.setFlagsFromString('--optimize-for-size'), SHORT_RUN_MS).unref();
  // V8 lets the heap grow again whenever a thread starts.
  process.on('worker', (worker) => worker.once('online', () => v8.setFlagsFromString(SMALL_HEAP)));
}
