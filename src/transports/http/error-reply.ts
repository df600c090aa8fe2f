import type { Readable } from 'node:stream';
import type { Symptom } from '../../core/diagnosis.ts';
import { valueAt } from '../../core/json.ts';
import { MAX_MESSAGE_BYTES, MIB } from '../../core/limits.ts';
import type { Message } from '../../protocol/message.ts';
import { messagesIn, readBody, readEvents } from '../net/bodies.ts';
import { type HttpReply, retryAfterMs } from '../net/request.ts';

/** A body in JSON may be the request's answer, so it gets the room and more of the time that an answer needs. */
const JSON_LIMITS = { bytes: MAX_MESSAGE_BYTES, waitMs: 30_000 };
const TEXT_LIMITS = { bytes: MIB, waitMs: 2000 };

const MAX_QUOTE_LENGTH = 4000;
const TELLING_HEADERS = ['www-authenticate', 'retry-after', 'location', 'content-type'];

/** What came with an error status. */
export interface ErrorBody {
  bytes: Buffer;
  answers: Message[];
  /** It was meant to be JSON and we did not get all of it, so it may have been an answer. */
  isCutShort: boolean;
}

export const NO_BODY: ErrorBody = { bytes: Buffer.alloc(0), answers: [], isCutShort: false };

const answersIn = (payload: Buffer): Message[] => messagesIn(payload).filter(({ kind }) => kind === 'response');

/** The first event that is an answer, or else the last. */
async function readAnswerEvent(body: Readable): Promise<Buffer> {
  let bytes: Buffer = Buffer.alloc(0);
  const event = (_type: string, data: Buffer): void => {
    if (body.destroyed) return;
    bytes = data;
    if (answersIn(data).length > 0) body.destroy();
  };
  await readEvents(body, {}, { event, oversized: () => {}, wanted: async () => {} }).catch(() => {});
  return bytes;
}

async function read({ body, headers: { 'content-type': type = '' } }: HttpReply): Promise<ErrorBody> {
  const isJson = /json/i.test(type);
  const limits = isJson ? JSON_LIMITS : TEXT_LIMITS;
  // The status stands even where the body breaks off or never ends.
  const timer = setTimeout(() => body.destroy(), limits.waitMs);
  const reading = /event-stream/i.test(type) ? readAnswerEvent(body) : readBody(body, limits.bytes);
  const bytes = await reading.catch(() => undefined);
  clearTimeout(timer);
  if (!bytes) return { ...NO_BODY, isCutShort: isJson };
  return { bytes, answers: answersIn(bytes), isCutShort: isJson && bytes.length > limits.bytes };
}

const bodies = new WeakMap<Readable, Promise<ErrorBody>>();

/** It may be asked for twice: a 401 is looked at before its request is sent again, and then judged. */
export function readErrorBody(reply: HttpReply): Promise<ErrorBody> {
  const reading = bodies.get(reply.body) ?? read(reply);
  bodies.set(reply.body, reading);
  return reading;
}

/** A reply with an error status, read. */
export interface ErrorReply extends ErrorBody {
  status: number;
  symptom: Symptom;
  /** The first answer's error code. */
  code: unknown;
}

export function replySymptom({ status, headers, advice }: HttpReply, body: string): Symptom {
  return {
    httpStatus: status,
    httpHeaders: Object.fromEntries(Object.entries(headers).filter(([name]) => TELLING_HEADERS.includes(name))),
    httpBody: body.includes('\0') ? '(binary data)' : body.slice(0, MAX_QUOTE_LENGTH),
    retryAfterMs: retryAfterMs(headers),
    ...advice,
  };
}

export async function readRefusal(reply: HttpReply, sentSessionId: boolean): Promise<ErrorReply> {
  const body = await readErrorBody(reply);
  const symptom = { ...replySymptom(reply, body.bytes.toString('utf8', 0, MAX_QUOTE_LENGTH)), sentSessionId };
  return { ...body, status: reply.status, symptom, code: valueAt(body.answers[0]?.body, 'error', 'code') };
}
