import { isObject, type JsonObject, type JsonPath, tryParseJson, valueAt } from '../core/json.ts';
import { memberSpans, sourceAt, spliceAt } from '../core/json-spans.ts';

/** A request id as JSON text, which keeps `1` apart from `"1"` and a large integer whole. */
export type RequestId = string;

/** A JSON-RPC message together with the bytes it came as. Those bytes are what gets forwarded. */
export interface Message {
  /** `invalid` is a line that is no JSON-RPC. */
  readonly kind: 'request' | 'notification' | 'response' | 'invalid';
  /** Empty unless this is a request or a notification. */
  readonly method: string;
  /** `null` unless this is a request or a response. */
  readonly id: RequestId;
  readonly body: JsonObject;
  /** One line, with its line feed. */
  readonly bytes: Buffer;
  /** It breaks JSON-RPC in a way that some clients accept and others do not. */
  readonly irregular?: true;
  /** The line that held it, where that was a batch. */
  readonly batch?: { readonly bytes: Buffer; readonly size: number };
}

/**
 * What is read of every call and its answer. Reading it by name spares each call the cost of `valueAt`. Any member may
 * be of another type, which has none of these names either.
 */
export interface CallBody {
  params?: { name?: unknown; _meta?: { progressToken?: unknown } };
  result?: { isError?: unknown };
  error?: { code?: unknown };
}

export const NO_ID: RequestId = 'null';

export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;
/** Our own errors. The protocol keeps -32768 to -32000 for itself. */
export const SERVER_UNAVAILABLE = -31000;
export const LIMIT_EXCEEDED = -31001;

function toId(value: unknown, bytes: Buffer, path: JsonPath): RequestId {
  if (typeof value === 'number') {
    return Number.isSafeInteger(value) ? String(value) : (sourceAt(bytes.toString(), path) ?? NO_ID);
  }
  return typeof value === 'string' ? JSON.stringify(value) : NO_ID;
}

/** An integer id as a string, or the reverse. Some servers echo the one as the other. */
export function otherSpelling(id: RequestId): RequestId {
  return /^-?\d+$/.test(id) ? `"${id}"` : (/^"(-?\d+)"$/.exec(id)?.[1] ?? id);
}

/** An id or token inside a message, such as the request that a cancellation names. */
export function idAt(message: Message, ...path: JsonPath): RequestId {
  return toId(valueAt(message.body, ...path), message.bytes, path);
}

function toMessage(body: unknown, bytes: Buffer, batch?: Message['batch']): Message {
  if (isObject(body) && body.jsonrpc === '2.0') {
    const id = Number.isSafeInteger(body.id) ? `${body.id}` : toId(body.id, bytes, ['id']);
    if (typeof body.method === 'string') {
      return { kind: id === NO_ID ? 'notification' : 'request', method: body.method, id, body, bytes, batch };
    }
    if ('result' in body || 'error' in body) return { kind: 'response', method: '', id, body, bytes, batch };
  }
  return { kind: 'invalid', method: '', id: NO_ID, body: {}, bytes, batch };
}

/** The messages on one line: one, or the members of a batch. */
export function parseLine(line: Buffer): Message[] {
  const text = line.toString();
  const value = tryParseJson(text);
  if (!Array.isArray(value) || !value.some((member) => valueAt(member, 'jsonrpc') === '2.0')) {
    return [toMessage(value, line)];
  }
  const batch = { bytes: line, size: value.length };
  return [...memberSpans(text).values()].map(({ start, end }, index) =>
    toMessage(value[index], Buffer.from(`${text.slice(start, end)}\n`), batch),
  );
}

/** Strings are matched too, so that nothing inside one is taken for a number. */
const STRING_OR_NON_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\b(?:NaN|Infinity)\b/g;
const MCP_METHOD = /^(?:ping|initialize|[a-z]\w*(?:\/\w+)+)$/;

/** Python writes and reads `NaN` and `Infinity`. They are read as null here, and forwarded as they came. */
function parseWithNonFinite(text: string): unknown {
  const value = tryParseJson(text);
  if (value !== undefined || !/NaN|Infinity/.test(text)) return value;
  return tryParseJson(text.replace(STRING_OR_NON_FINITE, (token) => (token.startsWith('"') ? token : 'null')));
}

/** What a lenient peer would take for a message. A line of a JSON log must not pass for one. */
function toIrregular(bytes: Buffer): Message | undefined {
  const body = parseWithNonFinite(bytes.toString());
  if (!isObject(body)) return undefined;
  const id = toId(body.id, bytes, ['id']);
  const { method } = body;
  const saysSo = 'jsonrpc' in body;
  if (typeof method === 'string' && (saysSo || MCP_METHOD.test(method))) {
    return { kind: id === NO_ID ? 'notification' : 'request', method, id, body, bytes, irregular: true };
  }
  const isAnswer = saysSo || 'result' in body || typeof valueAt(body, 'error', 'code') === 'number';
  return isAnswer && 'id' in body && method === undefined
    ? { kind: 'response', method: '', id, body, bytes, irregular: true }
    : undefined;
}

/** As `parseLine`, for a line that is only passing through: whoever gets it judges whether it will do. */
export function parseLeniently(line: Buffer): Message[] {
  const messages = parseLine(line);
  const irregular = messages.length === 1 && messages[0]?.kind === 'invalid' ? toIrregular(line) : undefined;
  return irregular ? [irregular] : messages;
}

/** What to write for these messages. A batch that is still whole goes out as the line it came in. */
export function toLines(messages: readonly Message[]): Buffer[] {
  const only = messages.length === 1 ? messages[0] : undefined;
  if (only && !only.batch) return [only.bytes];
  const lines: Buffer[] = [];
  let skipTo = 0;
  messages.forEach(({ batch, bytes }, index) => {
    if (index < skipTo) return;
    const last = index + (batch?.size ?? 1) - 1;
    const whole =
      batch && messages[last]?.batch === batch && messages.slice(index, last).every((m) => m.batch === batch);
    if (whole) skipTo = last + 1;
    lines.push(whole ? batch.bytes : bytes);
  });
  return lines;
}

function fromText(text: string): Message {
  const bytes = Buffer.from(text.endsWith('\n') ? text : `${text}\n`);
  const message = toMessage(tryParseJson(text), bytes);
  return (message.kind === 'invalid' && toIrregular(bytes)) || message;
}

/** A copy with the JSON text `source` at `path`, and every other byte as it was. */
export function withSource(message: Message, path: JsonPath, source: string): Message {
  return fromText(spliceAt(message.bytes.toString(), path, source));
}

function compose(id: RequestId | undefined, members: JsonObject): Message {
  return fromText(`{"jsonrpc":"2.0",${id === undefined ? '' : `"id":${id},`}${JSON.stringify(members).slice(1)}`);
}

export function request(id: RequestId, method: string, params?: JsonObject): Message {
  return compose(id, { method, params });
}

export function notification(method: string, params?: JsonObject): Message {
  return compose(undefined, { method, params });
}

export function resultResponse(id: RequestId, result: JsonObject): Message {
  return compose(id, { result });
}

export function errorResponse(id: RequestId, code: number, message: string, data?: unknown): Message {
  return compose(id, { error: { code, message, data } });
}
