import { refusal } from '../protocol/fallback-results.ts';
import { errorResponse, INVALID_REQUEST, type Message, NO_ID } from '../protocol/message.ts';
import { type HttpAnswer, jsonAnswer } from './http.ts';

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

  toAnswer(request?: Message): HttpAnswer {
    const id = request?.kind === 'request' ? request.id : NO_ID;
    return jsonAnswer(errorResponse(id, this.code, this.message, this.data).bytes, this.status);
  }
}

export function invalidRequest(message: string, status = 400): GatewayError {
  return new GatewayError(status, INVALID_REQUEST, message);
}

/** A 400 without one of the stateless era's own codes is what makes a client fall back to `initialize`. */
export class NotDiscovered extends GatewayError {
  constructor(why: string) {
    super(400, INVALID_REQUEST, why);
  }
}

/** Discovery failed for a known cause, which is not the server's era. */
export class ServerDown extends NotDiscovered {
  override toAnswer(request?: Message): HttpAnswer {
    if (request?.method !== 'tools/call') return super.toAnswer(request);
    return jsonAnswer(refusal(request, this.message).bytes, 200);
  }
}
