import { parentPort } from 'node:worker_threads';
import { Pace } from '../jsonl/pace.ts';
import type { Host } from '../system/host.ts';
import { connect } from '../system/threads.ts';
import { analyzeFile, type FileJob, type FileResult } from './analyze-file.ts';

export interface HelperCalls {
  analyze(host: Host, jobs: FileJob[]): Promise<FileResult[]>;
}

export interface HelperEvents {
  onBytes(count: number): void;
}

const pace = new Pace(undefined, (count) => void caller.onBytes(count));

const caller = connect<HelperEvents, HelperCalls>(parentPort!, {
  async analyze(host, jobs) {
    const results: FileResult[] = [];
    for (const job of jobs) results.push(await analyzeFile(host, job, pace));
    return results;
  },
});
