import { stringAt } from '../core/json.ts';
import type { Message } from './message.ts';

// What revision 2026-07-28 asks of HTTP, for both our ends of it: remote servers and the gateway.

export const HEADER_MISMATCH = -32020;
const MISSING_CAPABILITY = -32021;
export const UNSUPPORTED_VERSION = -32022;

const PLAIN = /^[!-~](?:[\t -~]*[!-~])?$/;
const ENCODED = /^=\?base64\?(.*)\?=$/;

const NAMED_BY = new Map([
  ['tools/call', 'name'],
  ['prompts/get', 'name'],
  ['resources/read', 'uri'],
  ['tasks/get', 'taskId'],
  ['tasks/update', 'taskId'],
  ['tasks/cancel', 'taskId'],
]);

/** Whether only a server of the stateless era gives this error code. */
export function isStatelessError(code: unknown): boolean {
  return code === HEADER_MISMATCH || code === MISSING_CAPABILITY || code === UNSUPPORTED_VERSION;
}

/** What `Mcp-Name` repeats of this message, if anything. */
export function subjectOf({ method, body }: Message): string | undefined {
  const parameter = NAMED_BY.get(method);
  return parameter && stringAt(body, 'params', parameter);
}

/** Text as the protocol puts it in a header: in Base64, unless it is plain and could not be taken for that. */
export function encodeHeader(text: string): string {
  return PLAIN.test(text) && !ENCODED.test(text) ? text : `=?base64?${Buffer.from(text).toString('base64')}?=`;
}

/** A header's text, or null where it is absent or its Base64 is broken. */
export function decodeHeader(value: string | null): string | null {
  const encoded = ENCODED.exec(value ?? '')?.[1];
  if (encoded === undefined) return value;
  const bytes = Buffer.from(encoded, 'base64');
  return bytes.toString('base64') === encoded ? bytes.toString() : null;
}
