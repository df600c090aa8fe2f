import {
  errorResponse,
  INVALID_REQUEST,
  type Message,
  NO_ID,
  resultResponse,
  SERVER_UNAVAILABLE,
} from '../protocol/message.ts';
import { statelessMeta } from '../protocol/methods.ts';

/** An HTTP request that the gateway answers itself, with a JSON-RPC error. */
export class GatewayError extends Error {
  constructor(
    readonly status: number,
    readonly code: number,
    message: string,
    readonly data?: unknown,
  ) {
    super(message);
  }

  toResponse(request?: Message): Response {
    const id = request?.kind === 'request' ? request.id : NO_ID;
    return jsonResponse(errorResponse(id, this.code, this.message, this.data).bytes, this.status);
  }
}

/** A 400 without one of the stateless era's own codes is what makes a client fall back to `initialize`. */
export class NotDiscovered extends GatewayError {
  constructor(why: string) {
    super(400, INVALID_REQUEST, why);
  }
}

/** Discovery failed for a known cause, which is not the server's era. */
export class ServerDown extends NotDiscovered {
  override toResponse(request?: Message): Response {
    if (request?.method !== 'tools/call') return super.toResponse(request);
    return jsonResponse(failureOf(request, this.message).bytes, 200);
  }
}

/** A tool's failure is a result, so that the model reads it. */
export function failureOf(request: Message, text: string): Message {
  if (request.method !== 'tools/call') return errorResponse(request.id, SERVER_UNAVAILABLE, text);
  const resultType = statelessMeta(request) && 'complete';
  return resultResponse(request.id, { content: [{ type: 'text', text }], isError: true, resultType });
}

export function jsonResponse(bytes: Buffer, status: number): Response {
  return new Response(bytes as Uint8Array<ArrayBuffer>, { status, headers: { 'Content-Type': 'application/json' } });
}
