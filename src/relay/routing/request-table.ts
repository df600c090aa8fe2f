import { type CallBody, idAt, type Message, NO_ID, otherSpelling, type RequestId } from '../../protocol/message.ts';
import { isWorkMethod } from '../../protocol/methods.ts';

/** `held` waits for something other than the server. `standing` is a listen that the next server will be given. */
export type RequestState = 'held' | 'waiting' | 'sent' | 'standing' | 'closed';

/** One message of the client's, from its arrival until it is answered or, for a notification, written. */
export interface PendingRequest {
  readonly message: Message;
  readonly arrivedAt: number;
  readonly progressToken: RequestId;
  state: RequestState;
  waitingSince: number;
  resent: boolean;
  /** The highest progress that the client has been told. */
  progress: number;
  /** Progress at or below this is old news to the client. */
  progressFloor: number;
  /** For a listen: the client has had its acknowledgement. */
  acknowledged: boolean;
}

const MAX_UNTRACKED = 1000;

export const isWork = ({ message }: PendingRequest): boolean => isWorkMethod(message.method);

/** The ledger behind "every request gets exactly one answer". */
export class RequestTable {
  /** In the order in which they go to the server. */
  waiting = new Set<PendingRequest>();
  waitingBytes = 0;
  /** Requests that the server has and has not answered. */
  sent = 0;
  /** Those of them that may keep it from answering a health check. */
  working = 0;
  private readonly open = new Map<RequestId, PendingRequest>();
  private readonly byProgressToken = new Map<RequestId, PendingRequest>();
  /** Ids to which we owe no answer, though the server may give one. */
  private readonly untracked = new Set<RequestId>();
  /** The last request that we answered while the server had it, and whose real answer is then for nobody. */
  preempted: RequestId | undefined;

  /** Open requests that no server has yet. */
  get unsent(): number {
    return this.open.size - this.sent;
  }

  /** Whether the client waits for more than a sign of life, from a request that is written or about to be. */
  get hasWork(): boolean {
    if (this.working > 0 || this.waiting.size === 0) return this.working > 0;
    for (const request of this.waiting) if (request.message.kind === 'request' && isWork(request)) return true;
    return false;
  }

  admit(message: Message, now: number): PendingRequest {
    const isRequest = message.kind === 'request';
    const hasToken = (message.body as CallBody).params?._meta?.progressToken !== undefined;
    const request: PendingRequest = {
      message,
      arrivedAt: now,
      progressToken: isRequest && hasToken ? idAt(message, 'params', '_meta', 'progressToken') : NO_ID,
      state: 'held',
      waitingSince: now,
      resent: false,
      progress: Number.NEGATIVE_INFINITY,
      progressFloor: Number.NEGATIVE_INFINITY,
      acknowledged: false,
    };
    if (isRequest) this.open.set(message.id, request);
    if (request.progressToken !== NO_ID) this.byProgressToken.set(request.progressToken, request);
    return request;
  }

  find(id: RequestId): PendingRequest | undefined {
    return this.open.get(id);
  }

  /** The request that a response is for. A server may echo a number as a string, or round a large one. */
  answeredBy(id: RequestId): PendingRequest | undefined {
    const exact = this.open.get(id);
    if (exact) return exact.state === 'sent' ? exact : undefined;
    if (this.untracked.has(id) || id === this.preempted) return undefined;
    const respelled = this.open.get(otherSpelling(id));
    if (respelled?.state === 'sent') return respelled;
    if (id.length < 16 || id.startsWith('"')) return undefined;
    return this.inState('sent').find(({ message }) => Number(message.id) === Number(id));
  }

  reportedOn(progressToken: RequestId): PendingRequest | undefined {
    return this.byProgressToken.get(progressToken);
  }

  inState(...states: RequestState[]): PendingRequest[] {
    return [...this.open.values()].filter(({ state }) => states.includes(state));
  }

  listens(): PendingRequest[] {
    return [...this.open.values()].filter(({ message }) => message.method === 'subscriptions/listen');
  }

  move(request: PendingRequest, state: RequestState): void {
    this.tally(request, -1);
    request.state = state;
    this.tally(request, 1);
    if (state !== 'closed' || request.message.kind !== 'request') return;
    this.open.delete(request.message.id);
    const token = request.progressToken;
    if (token !== NO_ID && this.byProgressToken.get(token) === request) this.byProgressToken.delete(token);
  }

  /** Puts requests ahead of all that wait, as they came first. */
  requeue(pending: readonly PendingRequest[], now: number): void {
    const later = this.waiting;
    this.waiting = new Set();
    for (const request of pending) {
      request.waitingSince = now;
      request.progressFloor = request.progress;
      this.move(request, 'waiting');
    }
    for (const request of later) this.waiting.add(request);
  }

  /** An answer may cross its cancellation, and is then passed on as it would be without us. */
  cancel(request: PendingRequest): void {
    if (request.state === 'sent') this.allowAnswerTo(request.message.id);
    this.move(request, 'closed');
  }

  allowAnswerTo(id: RequestId): void {
    const [oldest = id] = this.untracked.add(id);
    if (this.untracked.size > MAX_UNTRACKED) this.untracked.delete(oldest);
  }

  takeUntracked(id: RequestId): boolean {
    return (this.untracked.delete(id) || this.untracked.delete(otherSpelling(id))) && !this.open.has(id);
  }

  private tally(request: PendingRequest, change: 1 | -1): void {
    const { state, message } = request;
    if (state === 'waiting') {
      if (change > 0) this.waiting.add(request);
      else this.waiting.delete(request);
      this.waitingBytes += change * message.bytes.length;
    } else if (state === 'sent' && message.kind === 'request') {
      this.sent += change;
      if (isWork(request)) this.working += change;
    }
  }
}
