import { OWN_CLIENT } from '../../../plugins/client-names.ts';
import { holderOf } from '../../config/own-options.ts';
import type { ControlProgress } from '../../control/protocol.ts';
import { type CancelTimer, type Clock, systemClock } from '../../core/clock.ts';
import { shortHash } from '../../core/hash.ts';
import { type JsonObject, stringAt } from '../../core/json.ts';
import { McpClient } from '../../mcp-client/client.ts';
import { connectOwnRelay } from '../../mcp-client/own-relay.ts';
import type { Message } from '../../protocol/message.ts';
import { TOOLS_LIST } from '../../protocol/methods.ts';
import type { Context } from '../../servers/context.ts';
import type { KnownServer } from '../../servers/load.ts';
import { launchOf } from '../../servers/select.ts';

export const IDLE_MS = 120_000;
const CHECK_EVERY_MS = 1000;
export const NEVER = new AbortController().signal;

/** Some copy of a server, to be called. */
export interface Callable {
  listTools(): Promise<unknown[]>;
  call(params: { name: string; arguments: JsonObject }, asker: ControlProgress): Promise<JsonObject>;
}

interface OwnCopy {
  key: string;
  client: Promise<McpClient>;
  calls: number;
  usedAt: number;
  cancelCheck?: CancelTimer;
}

/**
 * The supervised copies that we start where the caller's client has none to call. Each keeps its state between calls,
 * and ends when it is idle or unwanted, since it may hold a port, a lock or a browser that the client's copy needs.
 */
export class OwnCopies {
  private readonly copies = new Map<string, OwnCopy>();
  private readonly ending = new Map<string, Promise<unknown>>();
  private readonly reporters = new Map<string, (message: string) => void>();

  constructor(private readonly clock: Clock = systemClock) {}

  /** Whether an earlier copy of this server has ended, and its state with it. */
  hasEnded(name: string): boolean {
    return this.ending.has(name);
  }

  /** `isUnwanted` is asked when the work is done, and from time to time after that. */
  async use<T>(
    context: Context,
    server: KnownServer,
    isUnwanted: () => Promise<boolean>,
    work: (copy: Callable) => Promise<T>,
  ): Promise<T> {
    const copy = await this.copyOf(context, server);
    copy.cancelCheck?.();
    copy.calls++;
    try {
      return await work(this.callable(await copy.client, context.signal ?? NEVER));
    } finally {
      copy.calls--;
      copy.usedAt = this.clock.now();
      await this.check(server.name, copy, isUnwanted);
    }
  }

  async end(name: string): Promise<void> {
    const copy = this.copies.get(name);
    this.copies.delete(name);
    copy?.cancelCheck?.();
    if (copy) this.ending.set(name, Promise.allSettled([copy.client.then((client) => client.close())]));
    await this.ending.get(name);
  }

  async close(): Promise<void> {
    await Promise.all([...this.copies.keys(), ...this.ending.keys()].map((name) => this.end(name)));
  }

  private async check(name: string, copy: OwnCopy, isUnwanted: () => Promise<boolean>): Promise<void> {
    const mustEnd = this.clock.now() - copy.usedAt >= IDLE_MS || (await isUnwanted().catch(() => false));
    if (copy.calls > 0 || this.copies.get(name) !== copy) return;
    copy.cancelCheck?.();
    if (mustEnd) await this.end(name);
    else copy.cancelCheck = this.clock.after(CHECK_EVERY_MS, () => void this.check(name, copy, isUnwanted));
  }

  /** A copy whose entry has been edited, or whose relay is gone, gives way to a new one. */
  private async copyOf(context: Context, server: KnownServer): Promise<OwnCopy> {
    const { name } = server;
    const launch = server.configured ? launchOf(context, server) : undefined;
    const key = shortHash([launch, server.entry]);
    const existing = this.copies.get(name);
    const running = existing && (await existing.client.catch(() => undefined));
    if (this.copies.get(name) !== existing) return this.copyOf(context, server);
    if (running && existing.key === key && !running.connection.ended) return existing;

    const connect = connectOwnRelay(context, name, OWN_CLIENT, launch, holderOf(server.configured));
    const observer = { notification: (message: Message): void => this.report(message) };
    const client = this.end(name).then(() => McpClient.open(connect, NEVER, observer));
    const copy = { key, client, calls: 0, usedAt: this.clock.now() };
    this.copies.set(name, copy);
    this.ending.delete(name);
    return copy;
  }

  private callable(client: McpClient, listSignal: AbortSignal): Callable {
    return {
      listTools: () => client.list(TOOLS_LIST, listSignal),
      call: async (params, { progress, signal }) => {
        const progressToken = crypto.randomUUID();
        this.reporters.set(progressToken, progress);
        return client
          .request('tools/call', { ...params, _meta: { progressToken } }, signal)
          .finally(() => this.reporters.delete(progressToken));
      },
    };
  }

  private report({ method, body }: Message): void {
    if (method !== 'notifications/progress') return;
    this.reporters.get(stringAt(body, 'params', 'progressToken') ?? '')?.(
      stringAt(body, 'params', 'message') ?? 'Working',
    );
  }
}
