import type { IncomingMessage, ServerResponse } from 'node:http';
import { tryParseJson } from '../core/json.ts';
import { MAX_MESSAGE_BYTES, MIB } from '../core/limits.ts';
import { LIMIT_EXCEEDED, type Message, PARSE_ERROR, parseLine } from '../protocol/message.ts';
import { GatewayError, invalidRequest } from './errors.ts';
import { type RequestHeaders, readBody } from './http.ts';

const TOO_LARGE = `The request is larger than mcp-manager's limit of ${MAX_MESSAGE_BYTES / MIB} MiB for a message.`;

/** An HTTP request, and the response that it is owed. */
export interface HttpExchange {
  request: IncomingMessage;
  headers: RequestHeaders;
  response: ServerResponse;
}

/** What the maker of an HTTP request can take, and the way to it. */
export interface HttpCaller {
  takesJson: boolean;
  takesEvents: boolean;
  response: ServerResponse;
}

export interface Post {
  messages: [Message, ...Message[]];
  isBatch: boolean;
  headers: RequestHeaders;
  caller: HttpCaller;
}

export function callerOf({ headers, response }: HttpExchange): HttpCaller {
  const accept = headers.get('accept')?.toLowerCase() ?? '*/*';
  const takesJson = /application\/(?:json|\*)|\*\/\*/.test(accept);
  const takesEvents = /text\/(?:event-stream|\*)|\*\/\*/.test(accept);
  if (takesJson || takesEvents) return { takesJson, takesEvents, response };
  throw invalidRequest('Accept application/json and text/event-stream.', 406);
}

/** Valid JSON has line breaks only between its tokens, where a space means the same. */
const onOneLine = (json: string): string => json.replace(/[\r\n]/g, ' ');

export function withoutLineBreaks(json: Buffer): Buffer {
  const hasBreaks = json.includes('\n') || json.includes('\r');
  return hasBreaks ? Buffer.from(onOneLine(json.toString('latin1')), 'latin1') : json;
}

export async function readPost(exchange: HttpExchange): Promise<Post> {
  const { request, headers } = exchange;
  const caller = callerOf(exchange);
  if (!/^application\/json\s*(?:;|$)/i.test(headers.get('content-type') ?? '')) {
    throw invalidRequest('The Content-Type must be application/json.', 415);
  }
  const isTooLarge = Number(headers.get('content-length')) > MAX_MESSAGE_BYTES;
  const body = isTooLarge ? undefined : await readBody(request, MAX_MESSAGE_BYTES);
  if (!body) throw new GatewayError(413, LIMIT_EXCEEDED, TOO_LARGE);
  const text = body.toString().trim();
  const line = onOneLine(text);
  const [first, ...rest] = parseLine(Buffer.from(`${line}\n`));
  const isRpc = first && [first, ...rest].every(({ kind }) => kind !== 'invalid');
  if ((!isRpc || line !== text) && tryParseJson(text) === undefined) {
    throw new GatewayError(400, PARSE_ERROR, 'The body is not valid JSON.');
  }
  if (!isRpc) throw invalidRequest('The body is not a JSON-RPC 2.0 message.');
  // Stdio servers ignore a batch, where their HTTP transports take it apart. So do we.
  const single = (message: Message): Message => (message.batch ? { ...message, batch: undefined } : message);
  return { messages: [single(first), ...rest.map(single)], isBatch: first.batch !== undefined, headers, caller };
}
