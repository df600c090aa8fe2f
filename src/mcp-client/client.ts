import { isObject, type JsonObject } from '../core/json.ts';
import type { ListKind } from '../protocol/methods.ts';
import type { Connect } from '../protocol/upstream.ts';
import { Connection, type ConnectionObserver } from './connection.ts';
import { discoverAfter, type Greeting, initialize, mayBeStateless } from './handshake.ts';
import { allPages } from './pages.ts';

/** An MCP client for either era, over any transport. Whoever opens one must close it. */
export class McpClient {
  private constructor(
    readonly connection: Connection,
    readonly greeting: Greeting,
  ) {}

  /**
   * Starts with `initialize`, which a server without a handshake refuses at once. The other order would cost a wait
   * for every server that ignores `server/discover`, and a second start for every one that exits on it.
   * One that ignores `initialize` looks like a slow one, so it is asked the other way only when the time is up, and
   * only if `overtime` gives a new deadline. A failure leaves nothing running.
   */
  static async open(
    connect: Connect,
    signal: AbortSignal,
    observer: ConnectionObserver = {},
    overtime?: () => AbortSignal,
  ): Promise<McpClient> {
    let connection = await Connection.start(connect, observer);
    try {
      const greeting = await initialize(connection, signal).catch(async (error: unknown) => {
        if (overtime && signal.aborted && !connection.ended) return discoverAfter(error, connection, overtime());
        if (!mayBeStateless(error)) throw error;
        // Over HTTP, a refused opening ends the session.
        if (connection.ended && connection.pid === undefined) {
          await connection.close('urgent');
          connection = await Connection.start(connect, observer);
        }
        return discoverAfter(error, connection, signal);
      });
      return new McpClient(connection, greeting);
    } catch (error) {
      await connection.close('urgent');
      throw error;
    }
  }

  /** Rejects with `NoAnswer` or `BadAnswer`. */
  request(method: string, params: JsonObject, signal: AbortSignal): Promise<JsonObject> {
    const { meta } = this.greeting;
    return this.connection.request(
      method,
      meta ? { ...params, _meta: { ...(isObject(params._meta) && params._meta), ...meta } } : params,
      signal,
    );
  }

  /** Every item of a list, as the server sent it. Like any client, it asks only for what the server declared. */
  async list(kind: ListKind, signal: AbortSignal): Promise<unknown[]> {
    if (!this.greeting.capabilities[kind.capability]) return [];
    return allPages(kind, (params) => this.request(kind.method, params, signal));
  }

  close(): Promise<void> {
    return this.connection.close('graceful');
  }
}
