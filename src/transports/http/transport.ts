import type { Symptom } from '../../core/diagnosis.ts';
import type { Message } from '../../protocol/message.ts';
import { type Delivery, networkSymptom } from '../net/request.ts';
import type { PostRequest } from './post-request.ts';

/** Something that went wrong, and how far it reaches. */
export interface TransportError {
  /** `unreachable` is a connection that could not be made. After `closed` no answer can come, unlike after `session`. */
  extent: 'request' | 'unreachable' | 'session' | 'closed';
  symptom: Symptom;
}

export function networkError(cause: unknown, { mayHaveRun }: Delivery): TransportError {
  return { extent: mayHaveRun ? 'request' : 'unreachable', symptom: networkSymptom(cause) };
}

/** One of the two HTTP transports. */
export interface HttpTransport {
  /** Whether the server keeps a session for us, which outlasts a fault of the network. */
  readonly hasSession: boolean;
  /** Resolves when the POST has brought all that it will, which may be well after its answer. It rejects on a network fault. */
  send(post: PostRequest): Promise<TransportError | undefined>;
  /** Tells the server that the session is over. */
  leave?(signal: AbortSignal): Promise<void>;
}

/** What a transport reports to. */
export interface TransportListener {
  /** Aborted when the session is over. */
  readonly signal: AbortSignal;
  receive(messages: readonly Message[]): void;
  /** Sends an answer that we owe the server ourselves. */
  answer(message: Message): void;
  stray(line: string): void;
  /** Resolves when the client is ready for more. */
  wanted(): Promise<void>;
  /** An error that belongs to no POST. */
  onError(error: TransportError): void;
}
