import type { Phase, Symptom } from '../../core/diagnosis.ts';
import { quoted } from '../../diagnosis/verdict.ts';
import type { Message } from '../../protocol/message.ts';
import { LIST_KINDS, type ListCapability, type ListKind, TOOLS_LIST } from '../../protocol/methods.ts';
import type { Connect, Upstream } from '../../protocol/upstream.ts';
import { olderProcesses } from '../../system/processes/proc.ts';
import { processReader } from '../../system/processes/reader.ts';
import { measureTrees } from '../../system/processes/usage.ts';
import { McpClient } from '../client.ts';
import { BadAnswer, NoAnswer, RpcError } from '../failure.ts';
import type { Greeting } from '../handshake.ts';

export const STRAY_LINES_KEPT = 5;

const OVERTIME_MS = 3000;
const IGNORES_HANDSHAKE = 'It never answered initialize, so only a client that opens with server/discover can use it.';

export const PROBED_LISTS = LIST_KINDS.filter(({ key, capability }) => key === capability);

/** What one probe saw, unredacted. A probe that failed keeps what it had seen by then. */
export interface Observation {
  greeting: Pick<Greeting, 'protocolVersion' | 'serverInfo'> | null;
  lists: Record<ListCapability, unknown[]>;
  /** From the start to the answer that opened the connection. */
  startMs: number | null;
  memoryBytes: number | null;
  strayLines: number;
  straySample: string[];
  /** What is amiss and stops no probe, such as prompts or resources that could not be listed. */
  warnings: string[];
  stderr: string;
  failure: ProbeFailure | null;
}

export interface ProbeFailure {
  phase: Phase;
  symptom: Symptom;
  /** What was wrong with an answer, where the server did answer. */
  badAnswer?: string;
}

export function nothingSeen(): Observation {
  return {
    greeting: null,
    lists: { tools: [], prompts: [], resources: [] },
    startMs: null,
    memoryBytes: null,
    strayLines: 0,
    straySample: [],
    warnings: [],
    stderr: '',
    failure: null,
  };
}

/** Starts a server, opens a connection, reads its lists, and ends all that it started. */
export class Observer {
  private readonly seen = nothingSeen();
  private readonly changed = new Set<string>();
  private deadline = new AbortController();
  private timer: NodeJS.Timeout | undefined;
  private upstream: Upstream | undefined;
  private began = 0;
  private inOvertime = false;

  constructor(
    private readonly timeoutMs: number,
    /** Asked when the time is up and the server has not answered yet: how much longer to wait. */
    private readonly extraMs: (silence: Symptom) => number,
    /** The caller has stopped waiting, which counts as the time being up. */
    private readonly signal?: AbortSignal,
  ) {}

  notification({ method }: Message): void {
    if (method.endsWith('/list_changed')) this.changed.add(method);
  }

  stray(line: string): void {
    if (++this.seen.strayLines <= STRAY_LINES_KEPT) this.seen.straySample.push(line);
  }

  async run(connect: Connect, platform: NodeJS.Platform): Promise<Observation> {
    const { timeoutMs, signal } = this;
    const timeIsUp = (): void => this.timeIsUp();
    this.timer = setTimeout(timeIsUp, timeoutMs);
    signal?.addEventListener('abort', timeIsUp);
    let client: McpClient | undefined;
    const isOlder = olderProcesses();
    try {
      client = await McpClient.open(this.watched(connect), this.deadline.signal, this, () => this.overtime());
      if (this.inOvertime) this.seen.warnings.push(IGNORES_HANDSHAKE);
      else this.seen.startMs = Math.round(performance.now() - this.began);
      this.seen.greeting = client.greeting;
      await this.readLists(client);
      this.seen.memoryBytes = await memoryOf(client.connection.pid, platform, isOlder);
    } catch (error) {
      this.seen.failure = this.failureOf(error);
    } finally {
      clearTimeout(this.timer);
      signal?.removeEventListener('abort', timeIsUp);
      this.seen.stderr = this.upstream?.output().stderr ?? '';
      await client?.close();
    }
    return this.seen;
  }

  private watched(connect: Connect): Connect {
    return async (listener) => {
      this.upstream = await connect(listener);
      this.began = performance.now();
      return this.upstream;
    };
  }

  private timeIsUp(): void {
    clearTimeout(this.timer);
    const silence = { hang: true, ...this.upstream?.output() };
    const extraMs = this.seen.greeting ? 0 : this.extraMs(silence);
    this.timer = setTimeout(() => this.deadline.abort(), extraMs);
  }

  /** A server that is up after all this time has no reason to be slow. */
  private overtime(): AbortSignal {
    if (this.signal?.aborted) return this.deadline.signal;
    this.inOvertime = true;
    this.deadline = new AbortController();
    this.timer = setTimeout(() => this.deadline.abort(), OVERTIME_MS);
    return this.deadline.signal;
  }

  private async readLists(client: McpClient): Promise<void> {
    for (const kind of PROBED_LISTS) {
      try {
        await this.readList(client, kind);
      } catch (error) {
        const survived = error instanceof BadAnswer || (error instanceof NoAnswer && !client.connection.ended);
        if (kind === TOOLS_LIST || !survived) throw error;
        this.seen.warnings.push(`One of its lists could not be had: ${quoted(error.message)}.`);
        if (this.deadline.signal.aborted) return;
      }
    }
  }

  private async readList(client: McpClient, kind: ListKind): Promise<void> {
    const change = `notifications/${kind.capability}/list_changed`;
    this.changed.delete(change);
    const items = await client.list(kind, this.deadline.signal);
    // Some servers add to their lists just after the handshake.
    this.seen.lists[kind.capability] = this.changed.has(change) ? await client.list(kind, this.deadline.signal) : items;
  }

  private failureOf(error: unknown): ProbeFailure {
    const phase = this.seen.greeting ? 'running' : 'startup';
    if (error instanceof NoAnswer) return { phase, symptom: error.symptom };
    if (!(error instanceof BadAnswer)) throw error;
    // A server that lives to answer has said what is wrong; its log may be full of what it got over.
    return { phase, symptom: error instanceof RpcError ? { errorReply: error.message } : {}, badAnswer: error.message };
  }
}

/** `skip` accepts processes that cannot be of the server's tree. */
export async function memoryOf(
  pid: number | undefined,
  platform: NodeJS.Platform,
  skip?: (pid: number) => boolean,
): Promise<number | null> {
  if (pid === undefined) return null;
  const table = await processReader(platform)
    .readTable(skip)
    .catch(() => []);
  return (await measureTrees([pid], platform, table)).get(pid)?.memoryBytes ?? null;
}
