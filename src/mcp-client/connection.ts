import type { Symptom } from '../core/diagnosis.ts';
import { isObject, type JsonObject } from '../core/json.ts';
import {
  errorResponse,
  METHOD_NOT_FOUND,
  type Message,
  notification,
  type RequestId,
  request,
  resultResponse,
} from '../protocol/message.ts';
import { isOpening } from '../protocol/methods.ts';
import type { Connect, Upstream, UpstreamListener } from '../protocol/upstream.ts';
import { BadAnswer, NoAnswer, RpcError } from './failure.ts';

export interface ConnectionObserver {
  notification?(message: Message): void;
  stray?(line: string): void;
}

interface Pending {
  answered(response: Message): void;
  failed(symptom: Symptom): void;
}

/** We declare no capabilities, but some servers ask anyway and wait for the answer. */
function answerTo({ id, method }: Message): Message {
  if (method === 'ping') return resultResponse(id, {});
  if (method === 'roots/list') return resultResponse(id, { roots: [] });
  return errorResponse(id, METHOD_NOT_FOUND, `This client does not support ${method}.`);
}

function resultOf(method: string, { body }: Message): JsonObject {
  if (isObject(body.result)) return body.result;
  if (body.error !== undefined && body.error !== null) throw new RpcError(method, body.error);
  throw new BadAnswer(`The server answered ${method} with a result that is not an object.`);
}

/** JSON-RPC requests and their answers over one life of a server. */
export class Connection {
  private readonly pending = new Map<RequestId, Pending>();
  private upstream!: Upstream;
  private lastId = 0;
  private ending: Symptom | undefined;

  private constructor(private readonly observer: ConnectionObserver) {}

  static async start(connect: Connect, observer: ConnectionObserver): Promise<Connection> {
    const connection = new Connection(observer);
    connection.upstream = await connect(connection.listener());
    return connection;
  }

  get pid(): number | undefined {
    return this.upstream.pid;
  }

  get ended(): boolean {
    return this.ending !== undefined;
  }

  /** Rejects with `NoAnswer` or `BadAnswer`. The signal ends the wait and cancels the request. */
  async request(method: string, params: JsonObject | undefined, signal: AbortSignal): Promise<JsonObject> {
    const id = String(++this.lastId);
    const silence = (): Symptom => ({ hang: true, unanswered: [method], ...this.upstream.output() });
    const giveUp = (): void => {
      this.pending.get(id)?.failed(silence());
      if (!isOpening(method)) this.notify('notifications/cancelled', { requestId: Number(id) });
    };
    signal.addEventListener('abort', giveUp);
    try {
      const response = await new Promise<Message>((answered, reject) => {
        const failed = (symptom: Symptom): void => reject(new NoAnswer(method, symptom));
        this.pending.set(id, { answered, failed });
        if (this.ending) failed(this.ending);
        else if (signal.aborted) failed(silence());
        else this.upstream.send([request(id, method, params)]);
      });
      return resultOf(method, response);
    } finally {
      signal.removeEventListener('abort', giveUp);
      this.pending.delete(id);
    }
  }

  notify(method: string, params?: JsonObject): void {
    if (!this.ending) this.upstream.send([notification(method, params)]);
  }

  /** Resolves when nothing of the server is left. */
  async close(manner: 'graceful' | 'urgent'): Promise<void> {
    await this.upstream.stop(manner);
    this.end({});
  }

  private end(symptom: Symptom): void {
    this.ending ??= symptom;
    for (const { failed } of this.pending.values()) failed(this.ending);
  }

  private receive(message: Message): void {
    if (message.kind === 'response') this.pending.get(message.id)?.answered(message);
    else if (message.kind === 'notification') this.observer.notification?.(message);
    // Answers to a server that asks without reading would pile up.
    else if (message.kind === 'request' && !this.upstream.congested) this.upstream.send([answerTo(message)]);
  }

  private listener(): UpstreamListener {
    return {
      messages: (messages) => {
        for (const message of messages) {
          // Clients on the TypeScript SDK drop such a line.
          if (message.irregular) this.observer.stray?.(message.bytes.toString().trimEnd());
          this.receive(message);
        }
      },
      stray: (line) => this.observer.stray?.(line),
      stderr: () => {},
      drained: () => {},
      requestFailed: (id, symptom) => this.pending.get(id)?.failed(symptom),
      ended: (symptom) => this.end(symptom),
    };
  }
}
