import type { Symptom } from '../../core/diagnosis.ts';
import { MAX_MESSAGE_BYTES } from '../../core/limits.ts';
import { envelopeOf, garbledAnswer, tooLarge } from '../../protocol/envelope.ts';
import { EDGE_BYTES, edgesOf } from '../../protocol/lines.ts';
import { type Message, NO_ID } from '../../protocol/message.ts';
import { type EventHandler, messagesIn, readBody, readEvents, type StreamPosition } from '../net/bodies.ts';
import { type HttpReply, networkSymptom } from '../net/request.ts';
import { replySymptom } from './error-reply.ts';
import type { PostRequest } from './post-request.ts';
import { addressedTo } from './refusal.ts';
import type { TransportListener } from './transport.ts';

/** A heartbeat may have an `id` too. */
const MEANT_AS_ANSWER = /"(?:jsonrpc|result|error)"/;

const CLOSED: Symptom = { connectError: { code: 'ECONNRESET', message: 'The server closed the stream' } };

function refuseAsTooLarge(post: PostRequest): Message[] {
  return [...post.unanswered].map((id) => tooLarge({ id, hasMethod: false }));
}

/** Passes a stream's messages on. `post` is absent for a stream that answers no POST. */
export function messageHandler(listener: TransportListener, post?: PostRequest): EventHandler {
  return {
    wanted: () => listener.wanted(),
    event(type, data) {
      if (type !== 'message') return;
      const messages = messagesIn(data);
      const [only] = messages.length === 1 ? messages : [];
      if (post && only?.kind === 'response' && only.id === NO_ID) {
        post.unaddressedError = only;
        return;
      }
      if (messages.length > 0) return listener.receive(messages);
      const edges = edgesOf(data);
      const { id, hasMethod } = envelopeOf(edges);
      if (id !== NO_ID && !hasMethod && MEANT_AS_ANSWER.test(edges.head)) listener.receive([garbledAnswer(id)]);
      listener.stray('(an event that is no JSON-RPC)');
    },
    oversized(edges) {
      const envelope = envelopeOf(edges);
      if (envelope.id !== NO_ID && envelope.hasMethod) listener.answer(tooLarge(envelope));
      else if (envelope.id !== NO_ID) listener.receive([tooLarge(envelope)]);
      else if (post && !envelope.hasMethod) listener.receive(refuseAsTooLarge(post));
      else listener.stray('(an event over the size limit)');
    },
  };
}

/** Reads an event stream to its end, and says how that came. */
export function readStream({ body }: HttpReply, position: StreamPosition, handler: EventHandler): Promise<Symptom> {
  return readEvents(body, position, handler).then(() => CLOSED, networkSymptom);
}

/** Reads a reply that is one JSON text. The symptom holds for any request that it leaves unanswered. */
export async function readWhole(reply: HttpReply, post: PostRequest, listener: TransportListener): Promise<Symptom> {
  await listener.wanted();
  const body = await readBody(reply.body, MAX_MESSAGE_BYTES);
  const messages = body.length > MAX_MESSAGE_BYTES ? refuseAsTooLarge(post) : messagesIn(body);
  listener.receive(addressedTo(post, messages));
  // What was meant for the client is not ours to store.
  const isForClient = messages.length > 0 || body.subarray(0, EDGE_BYTES).includes('"jsonrpc"');
  return replySymptom(reply, isForClient ? '' : body.toString('utf8', 0, EDGE_BYTES));
}
