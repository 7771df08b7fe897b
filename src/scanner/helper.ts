import { parentPort } from 'node:worker_threads';
import type { Host } from '../system/host.ts';
import { ProgressMeter } from '../system/progress-meter.ts';
import { connect } from '../system/threads.ts';
import { analyzeFile, type FileJob, type FileResult } from './analyze-file.ts';

export interface HelperCalls {
  analyze(host: Host, jobs: FileJob[]): Promise<FileResult[]>;
}

export interface HelperEvents {
  onBytes(count: number): void;
}

const meter = new ProgressMeter(undefined, (count) => void caller.onBytes(count));

const caller = connect<HelperEvents, HelperCalls>(parentPort!, {
  async analyze(host, jobs) {
    const results: FileResult[] = [];
    for (const job of jobs) results.push(await analyzeFile(host, job, meter));
    return results;
  },
});
