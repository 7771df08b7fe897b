import type { ChildProcess } from 'node:child_process';
import readline from 'node:readline';
import { spawn } from 'cross-spawn';
import { attempt } from './files.ts';

/** How long a program gets to finish what it is doing, once it has been asked to end. */
const EXIT_MS = 2000;

export interface ChildOptions {
  env: NodeJS.ProcessEnv;
  cwd?: string;
  /** Ends the program. */
  signal?: AbortSignal;
}

/** A program that we talk to in lines, and that is ended for certain, even if it hangs. */
export class ChildProgram implements AsyncDisposable {
  /** The end of what it wrote to stderr, or why it did not start. */
  complaint = '';
  private readonly child: ChildProcess;
  private readonly lines: AsyncIterator<string, undefined>;
  private readonly ended: Promise<undefined>;
  private readonly signal: AbortSignal | undefined;

  constructor(program: string, args: string[], { env, cwd, signal }: ChildOptions) {
    signal?.throwIfAborted();
    // In a process group of its own, since npm's launcher starts the real program as its child.
    const child = spawn(program, args, {
      cwd,
      env,
      windowsHide: true,
      detached: process.platform !== 'win32',
    });
    this.child = child;
    this.signal = signal;
    this.ended = new Promise((resolve) => {
      child.once('close', () => resolve(undefined));
      child.once('error', (error) => {
        this.complaint = error.message;
        resolve(undefined);
      });
    });
    child.stderr!.on(
      'data',
      (data: Buffer) => (this.complaint = (this.complaint + data.toString()).slice(-500)),
    );
    child.stdin!.on('error', () => {}); // Its end shows as a missing line.
    const reader = readline.createInterface({ input: child.stdout! });
    this.lines = reader[Symbol.asyncIterator]();
    void this.ended.then(() => reader.close());
    signal?.addEventListener('abort', this.onAbort);
  }

  send(line: string): void {
    this.child.stdin!.write(`${line}\n`);
  }

  /** Undefined once it has ended. It is killed if it says nothing for this long. */
  async nextLine(milliseconds: number): Promise<string | undefined> {
    const timer = setTimeout(() => this.kill(), milliseconds);
    try {
      return (await this.lines.next()).value ?? (await this.ended);
    } finally {
      clearTimeout(timer);
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.signal?.removeEventListener('abort', this.onAbort);
    this.child.stdin!.end();
    const timer = setTimeout(() => this.kill(), EXIT_MS);
    await this.ended;
    clearTimeout(timer);
  }

  private readonly onAbort = (): void => void this[Symbol.asyncDispose]();

  private kill(): void {
    const { child } = this;
    attempt(() =>
      process.platform === 'win32' ? child.kill() : process.kill(-child.pid!, 'SIGKILL'),
    );
    // A process that it started may have outlived it, and would keep the pipes open.
    child.stdout!.destroy();
    child.stderr!.destroy();
  }
}
