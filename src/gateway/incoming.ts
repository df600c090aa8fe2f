import { tryParseJson } from '../core/json.ts';
import { type Message, PARSE_ERROR, parseLine } from '../protocol/message.ts';
import { GatewayError, invalidRequest } from './errors.ts';

/** What the maker of an HTTP request can take, and whether it is still there. */
export interface HttpCaller {
  takesJson: boolean;
  takesEvents: boolean;
  gone: AbortSignal;
}

export interface Post {
  messages: [Message, ...Message[]];
  isBatch: boolean;
  headers: Headers;
  caller: HttpCaller;
}

export function callerOf({ headers, signal }: Request): HttpCaller {
  const accept = headers.get('accept')?.toLowerCase() ?? '*/*';
  const takesJson = /application\/(?:json|\*)|\*\/\*/.test(accept);
  const takesEvents = /text\/(?:event-stream|\*)|\*\/\*/.test(accept);
  if (takesJson || takesEvents) return { takesJson, takesEvents, gone: signal };
  throw invalidRequest('Accept application/json and text/event-stream.', 406);
}

/** Valid JSON has line breaks only between its tokens, where a space means the same. */
export function withoutLineBreaks(json: Buffer): Buffer {
  const text = json.includes('\n') || json.includes('\r') ? json.toString('latin1') : undefined;
  return text === undefined ? json : Buffer.from(text.replace(/[\r\n]/g, ' '), 'latin1');
}

export async function readPost(request: Request): Promise<Post> {
  const { headers } = request;
  const caller = callerOf(request);
  if (!/^application\/json\s*(?:;|$)/i.test(headers.get('content-type') ?? '')) {
    throw invalidRequest('The Content-Type must be application/json.', 415);
  }
  const body = Buffer.from((await request.text()).trim());
  const line = withoutLineBreaks(body);
  const [first, ...rest] = parseLine(Buffer.concat([line, Buffer.from('\n')]));
  const isRpc = first && [first, ...rest].every(({ kind }) => kind !== 'invalid');
  if ((!isRpc || line !== body) && tryParseJson(body.toString()) === undefined) {
    throw new GatewayError(400, PARSE_ERROR, 'The body is not valid JSON.');
  }
  if (!isRpc) throw invalidRequest('The body is not a JSON-RPC 2.0 message.');
  // Stdio servers ignore a batch, where their HTTP transports take it apart. So do we.
  const single = (message: Message): Message => ({ ...message, batch: undefined });
  return { messages: [single(first), ...rest.map(single)], isBatch: first.batch !== undefined, headers, caller };
}
