import { tryParseJson } from '../core/json.ts';
import { memberSpans } from '../core/json-spans.ts';
import { MAX_MESSAGE_BYTES, MIB } from '../core/limits.ts';
import type { LineEdges } from './lines.ts';
import { errorResponse, LIMIT_EXCEEDED, type Message, NO_ID, type RequestId, SERVER_UNAVAILABLE } from './message.ts';

export interface Envelope {
  id: RequestId;
  hasMethod: boolean;
}

const STRING = String.raw`"(?:[^"\\]|\\.){0,256}"`;
const ID_AT_END = new RegExp(String.raw`"id"\s*:\s*(-?\d+|${STRING})(?:\s*,\s*${STRING}\s*:\s*${STRING})*\s*\}\s*$`);
const METHOD_AT_END = new RegExp(String.raw`"method"\s*:\s*${STRING}[^{}]*\}\s*$`);

/** Whom to answer for a message that cannot be parsed, read from its two ends. */
export function envelopeOf({ head, tail }: LineEdges): Envelope {
  const members = memberSpans(head);
  const span = members.get('id');
  const source = span ? head.slice(span.start, span.end) : (ID_AT_END.exec(tail)?.[1] ?? NO_ID);
  const value = tryParseJson(source);
  const id = typeof value === 'string' ? JSON.stringify(value) : typeof value === 'number' ? source : NO_ID;
  return { id, hasMethod: members.has('method') || METHOD_AT_END.test(tail) };
}

export function tooLarge({ id, hasMethod }: Envelope): Message {
  const what = hasMethod ? 'request was not passed on: it' : 'request was answered, but the answer';
  const limit = `${MAX_MESSAGE_BYTES / MIB} MiB`;
  return errorResponse(id, LIMIT_EXCEEDED, `The ${what} is larger than mcp-manager's limit of ${limit} for a message.`);
}

export function garbledAnswer(id: RequestId): Message {
  const text = 'The server answered, but its answer is not valid JSON-RPC. The outcome is unknown.';
  return errorResponse(id, SERVER_UNAVAILABLE, text);
}

/** The refusal of a client's line goes back to it, unless the line was an answer: then it goes on in that one's place. */
export function refuseFromClient(edges: LineEdges): { refusal: Message; goesBack: boolean } {
  const { id, hasMethod } = envelopeOf(edges);
  const goesBack = hasMethod || id === NO_ID;
  return { refusal: tooLarge({ id, hasMethod: goesBack }), goesBack };
}
