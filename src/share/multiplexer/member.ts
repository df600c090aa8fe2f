import type { Message, RequestId } from '../../protocol/message.ts';

/** Why a connection cannot stay on a process. */
export type Misfit = 'era' | 'capabilities' | 'roots' | 'requests' | 'replaced';

export interface MemberPort {
  send(message: Message): void;
  /** It must go to another process. The server holds no call of its. */
  dismiss(why: Misfit): void;
}

/** One request on the shared process. Without a member it is the multiplexer's own. */
export interface SharedCall {
  readonly id: RequestId;
  /** As its member sent it. */
  readonly request: Message;
  readonly member: Member | undefined;
  readonly startedAt: number;
}

/** One client's connection to a shared process. */
export class Member {
  /** What it has sent and the server has yet to get, in order. */
  readonly queue: { message: Message; arrivedAt: number }[] = [];
  queuedBytes = 0;
  /** Those that the server has, by the ids that the client gave them. */
  readonly calls = new Map<RequestId, SharedCall>();
  /** Its `initialize`, once that has been answered. */
  hello: Message | undefined;
  /** It has finished its handshake, or needs none. */
  isOpen = false;
  /** The server has had a real request of its. */
  hasCalled = false;
  /** It is dismissed as soon as its calls are answered. */
  misfit: Misfit | undefined;
  isGone = false;

  constructor(readonly port: MemberPort) {}

  send(message: Message): void {
    if (!this.isGone) this.port.send(message);
  }
}
