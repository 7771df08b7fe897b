import os from 'node:os';
import { sum } from '../model/collections.ts';
import type { Host } from '../system/host.ts';
import { ProgressMeter } from '../system/progress-meter.ts';
import { startThread } from '../system/threads.ts';
import { analyzeFile, type FileJob, type FileResult } from './analyze-file.ts';
import type { HelperCalls, HelperEvents } from './helper.ts';

/** Less than this is done before a second thread has started. */
const WORTH_A_HELPER = 96 << 20;
const BATCH_BYTES = 16 << 20;
const BATCH_FILES = 200;
const MS_BETWEEN_PAUSES = 2;

export interface PoolOptions<Job> {
  signal?: AbortSignal;
  onBytes(count: number): void;
  onResult(job: Job, result: FileResult): void;
}

/** Analyses files in their order, here and on one more thread: two outrun most disks, and each costs memory. */
export async function analyzeFiles<Job extends FileJob>(
  host: Host,
  jobs: Job[],
  { signal, onBytes, onResult }: PoolOptions<Job>,
): Promise<void> {
  let next = 0;

  const workHere = async (): Promise<void> => {
    const meter = new ProgressMeter(signal, onBytes);
    for (let lastPause = Date.now(); next < jobs.length;) {
      const job = jobs[next++];
      onResult(job, await analyzeFile(host, job, meter));
      if (Date.now() - lastPause < MS_BETWEEN_PAUSES) continue;
      await meter.pause(); // The helper may be waiting for its next batch.
      lastPause = Date.now();
    }
  };

  const workThere = async (): Promise<void> => {
    const helper = startThread<HelperCalls, HelperEvents>('helper', { onBytes });
    const stop = (): void => void helper.stop();
    signal?.addEventListener('abort', stop);
    try {
      while (next < jobs.length && !signal?.aborted) {
        const batch: Job[] = [];
        let bytes = 0;
        while (next < jobs.length && bytes < BATCH_BYTES && batch.length < BATCH_FILES) {
          const job = jobs[next++];
          batch.push(job);
          bytes += job.file.length;
        }
        const results = await helper.remote.analyze(
          host,
          batch.map(({ agent, file, forkPoints, trim }) => ({ agent, file, forkPoints, trim })),
        );
        batch.forEach((job, i) => onResult(job, results[i]));
      }
    } finally {
      signal?.removeEventListener('abort', stop);
      stop();
    }
  };

  const isWorthAHelper =
    os.availableParallelism() > 1 && sum(jobs.slice(1), (job) => job.file.length) >= WORTH_A_HELPER;
  const outcomes = await Promise.allSettled([workHere(), isWorthAHelper && workThere()]);
  signal?.throwIfAborted();
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
}
