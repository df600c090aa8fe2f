import { idAt, type Message, NO_ID, otherSpelling, type RequestId } from '../../protocol/message.ts';

/** `held` waits for something other than the server. `standing` is a listen that the next server will be given. */
export type Place = 'held' | 'waiting' | 'sent' | 'standing' | 'closed';

/** One message of the client's, from its arrival until it is answered or, for a notification, written. */
export interface Entry {
  readonly message: Message;
  readonly arrivedAt: number;
  readonly progressToken: RequestId;
  place: Place;
  waitingSince: number;
  resent: boolean;
  /** The highest progress that the client has been told. */
  progress: number;
  /** Progress at or below this is old news to the client. */
  progressFloor: number;
  /** For a listen: the client has had its acknowledgement. */
  acknowledged: boolean;
}

/** A server that owes answers only to these is idle. */
const EFFORTLESS = new Set(['ping', 'server/discover', 'subscriptions/listen']);
const MOST_UNTRACKED = 1000;

export const isWork = ({ message }: Entry): boolean => !EFFORTLESS.has(message.method);

/** The ledger behind "every request gets exactly one answer". */
export class Traffic {
  /** In the order in which they go to the server. */
  waiting = new Set<Entry>();
  waitingBytes = 0;
  /** Requests that the server has and has not answered. */
  sent = 0;
  /** Those of them that may keep it from answering a health check. */
  working = 0;
  private readonly open = new Map<RequestId, Entry>();
  private readonly byProgressToken = new Map<RequestId, Entry>();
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
    if (this.working > 0) return true;
    for (const entry of this.waiting) if (entry.message.kind === 'request' && isWork(entry)) return true;
    return false;
  }

  admit(message: Message, now: number): Entry {
    const isRequest = message.kind === 'request';
    const entry: Entry = {
      message,
      arrivedAt: now,
      progressToken: isRequest ? idAt(message, 'params', '_meta', 'progressToken') : NO_ID,
      place: 'held',
      waitingSince: now,
      resent: false,
      progress: Number.NEGATIVE_INFINITY,
      progressFloor: Number.NEGATIVE_INFINITY,
      acknowledged: false,
    };
    if (isRequest) this.open.set(message.id, entry);
    if (entry.progressToken !== NO_ID) this.byProgressToken.set(entry.progressToken, entry);
    return entry;
  }

  find(id: RequestId): Entry | undefined {
    return this.open.get(id);
  }

  /** The request that a response is for. A server may echo a number as a string, or round a large one. */
  answeredBy(id: RequestId): Entry | undefined {
    const exact = this.open.get(id);
    if (exact) return exact.place === 'sent' ? exact : undefined;
    if (this.untracked.has(id) || id === this.preempted) return undefined;
    const respelled = this.open.get(otherSpelling(id));
    if (respelled?.place === 'sent') return respelled;
    if (id.length < 16 || id.startsWith('"')) return undefined;
    return this.inPlace('sent').find(({ message }) => Number(message.id) === Number(id));
  }

  reportedOn(progressToken: RequestId): Entry | undefined {
    return this.byProgressToken.get(progressToken);
  }

  inPlace(...places: Place[]): Entry[] {
    return [...this.open.values()].filter(({ place }) => places.includes(place));
  }

  listens(): Entry[] {
    return [...this.open.values()].filter(({ message }) => message.method === 'subscriptions/listen');
  }

  move(entry: Entry, place: Place): void {
    this.tally(entry, -1);
    entry.place = place;
    this.tally(entry, 1);
    if (place !== 'closed' || entry.message.kind !== 'request') return;
    this.open.delete(entry.message.id);
    if (this.byProgressToken.get(entry.progressToken) === entry) this.byProgressToken.delete(entry.progressToken);
  }

  /** Puts entries ahead of all that wait, as they came first. */
  requeue(entries: readonly Entry[], now: number): void {
    const later = this.waiting;
    this.waiting = new Set();
    for (const entry of entries) {
      entry.waitingSince = now;
      entry.progressFloor = entry.progress;
      this.move(entry, 'waiting');
    }
    for (const entry of later) this.waiting.add(entry);
  }

  /** An answer may cross its cancellation, and is then passed on as it would be without us. */
  cancel(entry: Entry): void {
    if (entry.place === 'sent') this.allowAnswerTo(entry.message.id);
    this.move(entry, 'closed');
  }

  allowAnswerTo(id: RequestId): void {
    const [oldest = id] = this.untracked.add(id);
    if (this.untracked.size > MOST_UNTRACKED) this.untracked.delete(oldest);
  }

  takeUntracked(id: RequestId): boolean {
    return (this.untracked.delete(id) || this.untracked.delete(otherSpelling(id))) && !this.open.has(id);
  }

  private tally(entry: Entry, change: 1 | -1): void {
    const { place, message } = entry;
    if (place === 'waiting') {
      if (change > 0) this.waiting.add(entry);
      else this.waiting.delete(entry);
      this.waitingBytes += change * message.bytes.length;
    } else if (place === 'sent' && message.kind === 'request') {
      this.sent += change;
      if (isWork(entry)) this.working += change;
    }
  }
}
