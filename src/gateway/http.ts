import type { IncomingMessage, ServerResponse } from 'node:http';

// The gateway works on Node's own request and response. The web's Request, Response, streams and AbortSignal cost
// several times as much as all else that it does for a call.

export interface RequestHeaders {
  /** `name` is in any case. A repeated header has its values joined, as in the web's Headers. */
  get(name: string): string | null;
}

/** A body that is written over time. */
export interface StreamedBody {
  /** The head has been written. */
  begin(): void;
}

export interface HttpAnswer {
  status: number;
  headers?: Record<string, string>;
  body?: Buffer | StreamedBody;
}

export function headersOf({ headersDistinct }: IncomingMessage): RequestHeaders {
  return { get: (name) => headersDistinct[name.toLowerCase()]?.join(', ') ?? null };
}

export function jsonAnswer(body: Buffer, status: number): HttpAnswer {
  return { status, headers: { 'Content-Type': 'application/json' }, body };
}

export function withHeaders(answer: HttpAnswer, headers: Record<string, string> | undefined): HttpAnswer {
  return { ...answer, headers: { ...answer.headers, ...headers } };
}

export function writeAnswer(response: ServerResponse, { status, headers, body }: HttpAnswer): void {
  if (body === undefined || Buffer.isBuffer(body)) {
    const length = status === 204 ? undefined : { 'Content-Length': body?.length ?? 0 };
    response.writeHead(status, { ...headers, ...length }).end(body);
    return;
  }
  response.writeHead(status, headers);
  body.begin();
}

/** Tells `left` if the client hangs up before the response has ended, or has hung up. It is never told at once. */
export function onHangUp(response: ServerResponse, left: () => void): void {
  if (response.destroyed) queueMicrotask(left);
  else response.on('close', () => response.writableEnded || left());
}

/** The whole body, or undefined as soon as it is over the limit. Rejects if the client leaves first. */
export function readBody(request: IncomingMessage, limit: number): Buffer | Promise<Buffer | undefined> {
  if (request.complete && request.readableLength <= limit) return request.read() ?? Buffer.alloc(0);
  return new Promise((resolve, reject) => {
    let chunks: Buffer[] = [];
    let size = 0;
    request.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (size <= limit) return chunks.push(chunk);
      chunks = [];
      return resolve(undefined);
    });
    request.on('end', () => resolve(Buffer.concat(chunks.splice(0))));
    const left = (): void => reject(new Error('The client left before it had sent its request.'));
    if (request.destroyed) left();
    else request.on('close', left);
  });
}
