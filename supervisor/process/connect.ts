import { existsSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { within } from '../../src/core/clock.ts';
import type { Symptom } from '../../src/core/diagnosis.ts';
import { symptomOf } from '../../src/core/launch-error.ts';
import type { StdioLaunch } from '../../src/core/servers.ts';
import { coalesce } from '../../src/protocol/lines.ts';
import { type Message, toLines } from '../../src/protocol/message.ts';
import { isRealRequest } from '../../src/protocol/methods.ts';
import {
  type Connect,
  NEVER_CONNECTED,
  type ProcessControl,
  type ProcessSample,
  type StopPolicy,
  type Upstream,
  type UpstreamListener,
} from '../../src/protocol/upstream.ts';
import { readDirectly, writeDirectly } from '../../src/system/direct-io.ts';
import type { Child } from './child.ts';
import { containerOf } from './container.ts';
import { Guard } from './guard.ts';
import { OutputTail } from './output-tail.ts';
import { spawnOnPosix } from './posix-spawn.ts';
import { StdoutReader } from './stdout.ts';
import type { Reach } from './tree.ts';
import { spawnOnWindows } from './windows/spawn.ts';

/** For a copy that has served no client, such as a probe's. A relay sets its own. */
const BRIEF = { graceMs: 1000, killAfterMs: 1500 };
/** A relay of ours needs time to give its server time. */
const FOR_A_RELAY = { graceMs: 40_000, killAfterMs: 1500 };
/** Whoever stops a relay of ours does not wait longer than this, as it ends by itself. */
const RELAY_EXIT_MS = 2500;
const URGENT_KILL_AFTER_MS = 300;
const HELPERS_POLL_MS = 100;
/** A grandchild may hold the pipes open, so the last output is awaited only this long. */
const LAST_OUTPUT_MS = 100;
/** A server that has closed a pipe is usually about to exit, and its exit code is worth waiting for. */
const EXIT_AFTER_CLOSE_MS = 1000;

/** A first message is too small to wait for room in the pipe, so one that stays unfinished this long will stay so. */
const FIRST_MESSAGE_STALL_MS = 3000;

const closed = (stream: Readable): Promise<unknown> => new Promise((resolve) => stream.once('close', resolve));

class ServerProcess implements Upstream, ProcessControl {
  readonly process: ProcessControl = this;
  private readonly stderrTail = new OutputTail();
  private readonly strayTail = new OutputTail();
  private readonly reader: StdoutReader;
  private readonly exited: Promise<unknown>;
  private readonly outputClosed: Promise<unknown>;
  private exit: Symptom | undefined;
  private stopping: Promise<void> | undefined;
  private over = false;
  private hasSpoken = false;
  private hasFinishedMessage = false;
  private stall: NodeJS.Timeout | undefined;
  /** False from a check or a list until the next call, so that nothing lists processes for an idle server. */
  private isAtWork = true;

  constructor(
    private readonly child: Child,
    private readonly guard: Guard,
    private readonly listener: UpstreamListener,
    private readonly reach: Reach,
  ) {
    this.reader = new StdoutReader({
      messages: (messages) => {
        this.hasFinishedMessage = true;
        listener.messages(messages);
      },
      answer: (message) => this.send([message]),
      stray: (line) => {
        this.strayTail.push(Buffer.from(`${line}\n`));
        listener.stray(line);
      },
    });
    this.exited = new Promise((resolve) => {
      child.onExit((symptom) => {
        this.exit = symptom;
        guard.rootEnded();
        this.resume();
        resolve(undefined);
      });
    });
    const stdoutClosed = closed(child.stdout);
    const stdinBroke = new Promise((resolve) => child.stdin.on('error', resolve));
    this.outputClosed = Promise.all([stdoutClosed, closed(child.stderr)]);
    this.listen();
    void Promise.race([this.exited, stdoutClosed, stdinBroke]).then(() => this.reportEnd());
  }

  get pid(): number {
    return this.child.pid;
  }

  get congested(): boolean {
    return this.child.stdin.writableNeedDrain;
  }

  send(messages: readonly Message[]): boolean {
    const { stdin } = this.child;
    if (this.exit || !stdin.writable) return false;
    for (const message of messages) {
      if (message.kind === 'request' && this.hasSpoken) this.isAtWork = isRealRequest(message.method);
    }
    const lines = coalesce(toLines(messages));
    for (let index = 0; index < lines.length; index++) {
      // A write to a pipe without a reader fails at once, with nothing written.
      if (!stdin.write(lines[index]) && index === 0 && stdin.errored) return false;
    }
    return true;
  }

  pause(): void {
    if (!this.exit) this.child.stdout.pause();
  }

  resume(): void {
    this.child.stdout.resume();
  }

  sample(): Promise<ProcessSample | undefined> {
    return this.guard.sample();
  }

  setStopPolicy(policy: StopPolicy): void {
    this.guard.setPolicy(policy);
  }

  signal(signal: NodeJS.Signals): void {
    // On Windows any signal would be a kill.
    if (!this.child.platform.hasGroups || this.exit) return;
    void this.guard.takeStock();
    process.kill(this.pid, signal);
  }

  async endInput(): Promise<void> {
    await this.guard.takeStock();
    this.child.stdin.end();
  }

  finish(withinMs: number): Promise<void> {
    this.stopping ??= this.awaitEnd(Date.now() + withinMs).then(() => this.closePipes());
    return this.stopping;
  }

  output(): Pick<Symptom, 'stderr' | 'stdout' | 'unfinished'> {
    return { stderr: this.stderrTail.text(), stdout: this.strayTail.text(), unfinished: this.reader.unfinished };
  }

  stop(manner: 'graceful' | 'urgent'): Promise<void> {
    this.stopping ??= this.shutDown(manner).then(() => this.closePipes());
    return this.stopping;
  }

  private listen(): void {
    const { stdin, stdout, stderr } = this.child;
    writeDirectly(stdin);
    readDirectly(stdout);
    stdin.on('drain', () => this.over || this.listener.drained());
    stdout.on('data', (chunk: Buffer) => {
      if (this.over) return;
      const { isAtWork } = this;
      this.hasSpoken = true;
      this.reader.push(chunk);
      if (!this.hasFinishedMessage) this.awaitFirstMessage();
      if (isAtWork) this.guard.lookSoon();
    });
    stderr.on('data', (chunk: Buffer) => {
      this.stderrTail.push(chunk);
      if (!this.over) this.listener.stderr(chunk);
    });
  }

  private awaitFirstMessage(): void {
    clearTimeout(this.stall);
    this.stall = setTimeout(() => {
      if (!this.hasFinishedMessage && !this.child.stdout.isPaused() && this.reader.unfinished) void this.reportEnd();
    }, FIRST_MESSAGE_STALL_MS).unref();
  }

  private async shutDown(manner: 'graceful' | 'urgent'): Promise<void> {
    const { guard } = this;
    const { graceMs, killAfterMs } = guard.policy;
    await this.endInput();
    if (manner === 'urgent') return guard.release(URGENT_KILL_AFTER_MS);
    if (this.reach === 'group') {
      await within(RELAY_EXIT_MS, this.exited);
      this.child.unref();
      return this.exit ? guard.release(killAfterMs) : guard.handOver();
    }
    // Someone waits for the next server, and many a server ends only on TERM.
    await within(Math.min(graceMs, killAfterMs), this.exited);
    return guard.release(this.exit ? BRIEF.killAfterMs : killAfterMs);
  }

  /** We stay while anything may still write to us. A helper that does not gets the rest of the time from the reaper. */
  private async awaitEnd(deadline: number): Promise<void> {
    const { guard } = this;
    guard.setDeadline(deadline);
    let isQuiet = false;
    const quiet = Promise.all([this.exited, this.outputClosed]).then(() => {
      isQuiet = true;
    });
    await within(deadline - Date.now(), this.exited);
    while (Date.now() < deadline && !(await guard.isGone())) {
      if (isQuiet) return guard.handOver();
      await within(HELPERS_POLL_MS, quiet);
    }
    return guard.release(guard.policy.killAfterMs);
  }

  private async closePipes(): Promise<void> {
    const { stdin, stdout, stderr } = this.child;
    await within(LAST_OUTPUT_MS, this.outputClosed);
    for (const stream of [stdin, stdout, stderr]) stream.destroy();
  }

  private async reportEnd(): Promise<void> {
    await within(EXIT_AFTER_CLOSE_MS, this.exited);
    await within(LAST_OUTPUT_MS, this.outputClosed);
    if (this.over) return;
    const { unfinished } = this.reader;
    this.reader.end();
    this.over = true;
    this.listener.ended({ ...(this.exit ?? { hang: true }), ...this.output(), unfinished }, []);
  }
}

/**
 * Starts a server in a session or job of its own, so that its tree can be found and ended. `all` is for code
 * that the user is only trying: what it lets go ends with it too.
 */
export function connectProcess(launch: StdioLaunch, extent: Reach | 'all' = 'tree'): Connect {
  const reach = extent === 'all' ? 'tree' : extent;
  const policy = { ...(reach === 'group' ? FOR_A_RELAY : BRIEF), stopDetached: extent === 'all' };
  return async (listener) => {
    const container = containerOf(launch);
    const spawn = process.platform === 'win32' ? spawnOnWindows : spawnOnPosix;
    const args = container?.args ?? launch.args;
    // A container's engine may need the server's variables to end it.
    const child = await spawn({ ...launch, args }, container ? launch.env : {}, reach).catch(symptomOf);
    if (!('stdin' in child)) {
      setImmediate(() => listener.ended({ ...child, cwdExists: existsSync(launch.cwd) }, []));
      return NEVER_CONNECTED;
    }
    const guard = new Guard({ child, env: launch.env, container, policy });
    await guard.watch(reach);
    return new ServerProcess(child, guard, listener, reach);
  };
}
