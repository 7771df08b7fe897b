import { spawn } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import path from 'node:path';
import readline from 'node:readline';

const TIMEOUT_MS = 120_000;

/** A loopback server that hands `answer` each request's URL and JSON body. */
export async function startMock(answer) {
  const server = http.createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray().catch(() => []));
    const reply = {
      json: (value, status = 200) =>
        response
          .writeHead(status, { 'content-type': 'application/json' })
          .end(JSON.stringify(value)),
      events: (events) =>
        response
          .writeHead(200, { 'content-type': 'text/event-stream' })
          .end(
            events
              .map(
                (event) =>
                  `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`,
              )
              .join(''),
          ),
    };
    if (request.method === 'POST' && body.length > 0) answer(request.url, JSON.parse(body), reply);
    else reply.json({}, 404);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    [Symbol.dispose]() {
      server.closeAllConnections();
      server.close();
    },
  };
}

/** All that an agent or the product gets of this machine's environment. */
export const minimalEnv = (home) => ({
  HOME: home,
  USERPROFILE: home,
  PATH: [
    path.dirname(process.execPath),
    ...(process.platform === 'win32'
      ? [path.join(process.env.SystemRoot, 'System32')]
      : ['/usr/bin', '/bin']),
  ].join(path.delimiter),
  SystemRoot: process.env.SystemRoot,
  LANG: 'C.UTF-8',
  TZ: 'UTC',
});

export function inTime(promise, what) {
  let timer;
  const late = new Promise(
    (_, reject) => (timer = setTimeout(() => reject(new Error(`timed out: ${what}`)), TIMEOUT_MS)),
  );
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}

/** A child process that is ended when its owner is done. */
export class Child {
  stdout = '';
  stderr = '';

  constructor([program, ...args], options) {
    this.process = spawn(program, args, options);
    this.process.stderr.setEncoding('utf8').on('data', (data) => (this.stderr += data));
    this.process.stdin.on('error', () => {});
    this.ended = once(this.process, 'close').then(([code, signal]) => code ?? signal);
  }

  /** Resolves to the exit code, or the signal. */
  finish() {
    this.process.stdout.setEncoding('utf8').on('data', (data) => (this.stdout += data));
    this.process.stdin.end();
    return inTime(this.ended, this.process.spawnargs.join(' '));
  }

  async output() {
    const code = await this.finish();
    if (code !== 0)
      throw new Error(
        `${this.process.spawnargs.join(' ')} ended with ${code}: ${this.stderr.slice(-2000)}${this.stdout.slice(-2000)}`,
      );
    return this.stdout;
  }

  send(message) {
    this.process.stdin.write(`${JSON.stringify(message)}\n`);
  }

  /** The next JSON line of its output that matches. */
  next(what, matches) {
    if (!this.waiters) {
      this.waiters = new Set();
      readline.createInterface({ input: this.process.stdout }).on('line', (line) => {
        const message = line.startsWith('{') ? JSON.parse(line) : {};
        for (const waiter of this.waiters)
          if (waiter.matches(message) && this.waiters.delete(waiter)) waiter.resolve(message);
      });
    }
    const ended = this.ended.then(() =>
      Promise.reject(new Error(`it ended during ${what}: ${this.stderr.slice(-2000)}`)),
    );
    return inTime(
      Promise.race([new Promise((resolve) => this.waiters.add({ matches, resolve })), ended]),
      what,
    );
  }

  async [Symbol.asyncDispose]() {
    const timer = setTimeout(() => this.process.kill('SIGKILL'), 10_000);
    this.process.stdout.resume();
    this.process.stdin.end();
    await this.ended;
    clearTimeout(timer);
  }
}
