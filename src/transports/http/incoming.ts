import type { Symptom } from '../../core/diagnosis.ts';
import { MAX_MESSAGE_BYTES } from '../../core/limits.ts';
import { envelopeOf, tooLarge } from '../../protocol/envelope.ts';
import { errorResponse, type Message, NO_ID, SERVER_UNAVAILABLE } from '../../protocol/message.ts';
import {
  EDGE_BYTES,
  type EventHandler,
  edgesOf,
  messagesIn,
  readBody,
  readEvents,
  type StreamPosition,
} from '../net/bodies.ts';
import { networkSymptom, type Reply } from '../net/request.ts';
import type { Parcel } from './post-request.ts';
import { addressedTo, replySymptom } from './refusal.ts';
import type { WireOwner } from './transport.ts';

const GARBLED = 'The server answered, but its answer is not valid JSON-RPC. The outcome is unknown.';
/** A heartbeat may have an `id` too. */
const MEANT_AS_ANSWER = /"(?:jsonrpc|result|error)"/;

const CLOSED: Symptom = { connectError: { code: 'ECONNRESET', message: 'The server closed the stream' } };

function refuseAsTooLarge(parcel: Parcel): Message[] {
  return [...parcel.unanswered].map((id) => tooLarge({ id, hasMethod: false }));
}

/** Passes a stream's messages on. `parcel` is the POST that the stream answers, if it answers one. */
export function messageHandler(owner: WireOwner, parcel?: Parcel): EventHandler {
  return {
    wanted: () => owner.wanted(),
    event(type, data) {
      if (type !== 'message') return;
      const messages = messagesIn(data);
      const [only] = messages.length === 1 ? messages : [];
      if (parcel && only?.kind === 'response' && only.id === NO_ID) {
        parcel.unaddressedError = only;
        return;
      }
      if (messages.length > 0) return owner.receive(messages);
      const edges = edgesOf(data);
      const { id, hasMethod } = envelopeOf(edges);
      if (id !== NO_ID && !hasMethod && MEANT_AS_ANSWER.test(edges.head))
        owner.receive([errorResponse(id, SERVER_UNAVAILABLE, GARBLED)]);
      owner.stray('(an event that is no JSON-RPC)');
    },
    oversized(edges) {
      const envelope = envelopeOf(edges);
      if (envelope.id !== NO_ID && envelope.hasMethod) owner.answer(tooLarge(envelope));
      else if (envelope.id !== NO_ID) owner.receive([tooLarge(envelope)]);
      else if (parcel && !envelope.hasMethod) owner.receive(refuseAsTooLarge(parcel));
      else owner.stray('(an event over the size limit)');
    },
  };
}

/** Reads an event stream to its end, and says how that came. */
export function readStream({ body }: Reply, position: StreamPosition, handler: EventHandler): Promise<Symptom> {
  return readEvents(body, position, handler).then(() => CLOSED, networkSymptom);
}

/** Reads a reply that is one JSON text. The symptom holds for any request that it leaves unanswered. */
export async function readWhole(reply: Reply, parcel: Parcel, owner: WireOwner): Promise<Symptom> {
  await owner.wanted();
  const body = await readBody(reply.body, MAX_MESSAGE_BYTES);
  const messages = body.length > MAX_MESSAGE_BYTES ? refuseAsTooLarge(parcel) : messagesIn(body);
  owner.receive(addressedTo(parcel, messages));
  // What was meant for the client is not ours to store.
  const isForClient = messages.length > 0 || body.subarray(0, EDGE_BYTES).includes('"jsonrpc"');
  return replySymptom(reply, isForClient ? '' : body.toString('utf8', 0, EDGE_BYTES));
}
