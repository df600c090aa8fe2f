import type { Symptom } from '../core/diagnosis.ts';
import { UserError } from '../core/errors.ts';
import { stringAt, valueAt } from '../core/json.ts';
import { oneLine, truncate } from '../core/text.ts';

const MAX_REASON_LENGTH = 2000;

/** The request got no answer: the server ended, stayed silent or could not be reached. */
export class NoAnswer extends UserError {
  constructor(
    method: string,
    readonly symptom: Symptom,
  ) {
    super(`The server did not answer ${method}.`);
  }
}

/** The server answered, but not with what was asked for. The message may quote it, unredacted. */
export class BadAnswer extends UserError {}

/** The server answered with a JSON-RPC error. */
export class RpcError extends BadAnswer {
  readonly code: unknown;
  readonly data: unknown;

  constructor(method: string, error: unknown) {
    const code = valueAt(error, 'code');
    const reason = truncate(oneLine(stringAt(error, 'message') ?? 'no message'), MAX_REASON_LENGTH);
    super(`The server answered ${method} with ${typeof code === 'number' ? `error ${code}` : 'an error'}: ${reason}`);
    this.code = code;
    this.data = valueAt(error, 'data');
  }
}
