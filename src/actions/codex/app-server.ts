import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import readline from 'node:readline';
import { spawn } from 'cross-spawn';
import { codexEnvironment } from '../../agents/codex/binaries.ts';
import { attempt } from '../../system/files.ts';
import type { Host } from '../../system/host.ts';

const REPLY_MS = 120_000;
const EXIT_MS = 5000;
/** We start Codex to change its own files, and for nothing that needs the network. */
const OFFLINE = ['analytics.enabled=false', 'feedback.enabled=false', 'check_for_update_on_startup=false', 'features.plugins=false', 'features.apps=false'];

interface Reply {
  id?: number;
  method?: string;
  error?: { message: string };
}

/** A private `codex app-server` on one home. */
export class AppServer implements AsyncDisposable {
  private readonly child: ChildProcess;
  private readonly lines: AsyncIterator<string>;
  private readonly ended: Promise<unknown>;
  private complaint = '';
  private lastId = 0;

  private constructor(host: Host, binary: string, root: string) {
    const args = [...OFFLINE.flatMap((setting) => ['-c', setting]), 'app-server'];
    const env = { ...codexEnvironment(host, root), CODEX_SQLITE_HOME: host.env.CODEX_SQLITE_HOME };
    this.child = spawn(binary, args, { cwd: root, env, windowsHide: true });
    this.ended = once(this.child, 'close').catch((error: Error) => (this.complaint = error.message));
    this.child.stderr!.on('data', (data: Buffer) => (this.complaint = (this.complaint + data.toString()).slice(-500)));
    this.child.stdin!.on('error', () => {}); // Its end shows as a missing reply.
    this.lines = readline.createInterface({ input: this.child.stdout! })[Symbol.asyncIterator]();
  }

  static async start(host: Host, binary: string, root: string): Promise<AppServer> {
    const server = new AppServer(host, binary, root);
    try {
      await server.call('initialize', { clientInfo: { name: 'agent_storage', version: '1' }, capabilities: { experimentalApi: true } });
      server.send({ method: 'initialized' });
      return server;
    } catch (error) {
      await server[Symbol.asyncDispose]();
      throw error;
    }
  }

  /** One call at a time. */
  async call(method: string, params: object): Promise<void> {
    const id = ++this.lastId;
    this.send({ id, method, params });
    const timer = setTimeout(() => this.child.kill('SIGKILL'), REPLY_MS);
    try {
      for (let line = await this.lines.next(); !line.done; line = await this.lines.next()) {
        const text = line.value;
        const reply = attempt(() => JSON.parse(text) as Reply);
        if (reply?.id !== id || reply.method) continue;
        if (reply.error) throw new Error(`Codex refused: ${reply.error.message.slice(0, 300)}`);
        return;
      }
      await this.ended;
      throw new Error(`Codex ended without answering: ${this.complaint.trim()}`);
    } finally {
      clearTimeout(timer);
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.child.stdin!.end();
    const timer = setTimeout(() => this.child.kill('SIGKILL'), EXIT_MS);
    await this.ended;
    clearTimeout(timer);
  }

  private send(message: object): void {
    this.child.stdin!.write(`${JSON.stringify(message)}\n`);
  }
}
