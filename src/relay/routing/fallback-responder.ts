import type { Status } from '../../../supervisor/transition.ts';
import { stringAt, valueAt } from '../../core/json.ts';
import { emptyList, emptyResult, improvisedGreeting, noDiscovery, refusal } from '../../protocol/fallback-results.ts';
import { type Message, withSource } from '../../protocol/message.ts';
import { isOpening, type ListKind, listKindOf, TOOLS_LIST } from '../../protocol/methods.ts';
import type { Lists } from '../lists/lists.ts';
import type { RelayOptions } from '../ports.ts';
import type { Session } from '../session.ts';
import type { Desk } from './client-writer.ts';
import { acknowledgement, watchedUris } from './notifications.ts';
import type { Entry, Traffic } from './request-table.ts';
import { explain, type Fate, type Loss } from './server-failure.ts';

/** A server that fails at launch gets quick retries for this long before we greet the client in its place. */
const LAUNCH_RETRY_MS = 2000;
/** The client began to count before we ran, and our answer must still reach it. */
const LIMIT_MARGIN_MS = 1500;
const LOG_LEVELS = ['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency'];

export interface DeputyParts {
  options: Pick<RelayOptions, 'name' | 'clock' | 'policy' | 'cache' | 'startup'>;
  traffic: Traffic;
  session: Session;
  lists: Lists;
  desk: Desk;
  status(): Status;
  /** Why there is no server to write to. */
  absence(): Loss;
  /** The last server failed, and none has come up since. */
  hasFailed(): boolean;
}

/** Answers the client while the server cannot: before it is started, and when it is slow to come or dead. */
export class Deputy {
  /** A server has served this client, so a later one lacks its state. */
  hasServed = false;
  private firstOpeningAt: number | undefined;

  constructor(private readonly parts: DeputyParts) {}

  /** Answers a request without starting the server, where the answer is certain. */
  answerWhileIdle(entry: Entry): boolean {
    const { options, session, lists, desk } = this.parts;
    const { message } = entry;
    if (message.method === 'subscriptions/listen') {
      return session.greeting !== undefined && watchedUris(message).length === 0 && this.grant(entry);
    }
    if (this.isFormality(message)) {
      desk.answer(entry, emptyResult(message));
      return true;
    }
    const kind = listKindOf(message.method);
    const cacheable = kind ? valueAt(message.body, 'params', 'cursor') === undefined : isOpening(message.method);
    const cached = cacheable ? options.cache.lookup(message.method, session.profile(message)) : undefined;
    if (!cached) return false;
    if (kind) lists.told(kind, cached);
    desk.answerAgain(entry, cached);
    return true;
  }

  /** Whether to answer in the server's place: it has failed, or the client is about to give up on it. */
  isOverdue(entry: Entry): boolean {
    const { options, session, hasFailed } = this.parts;
    const status = this.parts.status();
    const { method } = entry.message;
    if (isOpening(method)) return this.isOpeningOverdue(entry, status);
    if (status.state === 'failed') return true;
    // The client has been told that the server is there, and may hang up on an unanswered ping.
    if (method === 'ping' && session.established) return true;
    const now = options.clock.now();
    if (!hasFailed())
      return session.improvised && listKindOf(method) !== undefined && now >= entry.arrivedAt + this.patienceMs();
    const retryAt = status.state === 'dropped' ? status.retryAt : undefined;
    if (retryAt !== undefined && (method === 'ping' || (listKindOf(method) && !this.hasServed))) return true;
    return Math.max(now, retryAt ?? 0) >= entry.waitingSince + options.policy().restart.queueWaitMs;
  }

  /** Settles a message that no server is going to take. */
  answerInstead(entry: Entry): void {
    const { traffic, desk } = this.parts;
    const { message } = entry;
    const kind = listKindOf(message.method);
    if (message.kind !== 'request') traffic.move(entry, 'closed');
    else if (isOpening(message.method)) this.greet(entry);
    else if (kind && valueAt(message.body, 'params', 'cursor') === undefined) this.list(entry, kind);
    else if (message.method === 'subscriptions/listen') this.grant(entry);
    else if (this.isFormality(message)) desk.answer(entry, emptyResult(message));
    else this.refuse(entry, this.parts.absence(), entry.resent ? 'interrupted' : 'unsent');
  }

  refuse(entry: Entry, loss: Loss, fate: Fate, serverLives = false): void {
    const text = this.explanation(loss, fate, this.hasServed && !serverLives);
    const { desk } = this.parts;
    // The model reads a tool's failure, and need not be told twice.
    if (!serverLives && entry.message.method === 'tools/call') desk.notices.delete('state');
    desk.answer(entry, refusal(entry.message, text, loss), loss);
  }

  private isOpeningOverdue({ arrivedAt }: Entry, status: Status): boolean {
    const { options, session } = this.parts;
    const now = options.clock.now();
    // One allowance covers both openings, as the client's own limit does.
    this.firstOpeningAt ??= arrivedAt;
    const since = session.established ? arrivedAt : this.firstOpeningAt;
    const hasGivenUp =
      status.state === 'failed' || (status.state === 'dropped' && status.retryAt > since + LAUNCH_RETRY_MS);
    if (hasGivenUp || options.startup().required) return hasGivenUp;
    return (
      now >= since + Math.min(this.patienceMs(), options.policy().health.handshakeWaitMs || Number.POSITIVE_INFINITY)
    );
  }

  /** How long the client can be kept waiting. Where its limit is unknown, it is left to decide for itself. */
  private patienceMs(): number {
    const limitMs = this.parts.options.startup().limitMs ?? Number.POSITIVE_INFINITY;
    return limitMs - Math.min(LIMIT_MARGIN_MS, limitMs / 4);
  }

  private explanation(loss: Loss, fate: Fate | undefined, stateLost: boolean): string {
    const { options, status } = this.parts;
    return explain(loss, fate, { name: options.name, status: status(), now: options.clock.now(), stateLost });
  }

  /** A request whose whole answer is "yes". The level is kept for the server's start. */
  private isFormality({ method, body }: Message): boolean {
    const { session } = this.parts;
    if (method === 'ping') return !session.isStateless;
    const level = stringAt(body, 'params', 'level') ?? '';
    return method === 'logging/setLevel' && session.offers('logging') && LOG_LEVELS.includes(level);
  }

  private grant(listen: Entry): true {
    const { traffic, session, desk } = this.parts;
    if (!listen.acknowledged) desk.tell(acknowledgement(listen.message, session));
    listen.acknowledged = true;
    traffic.move(listen, 'standing');
    return true;
  }

  /** The last list stays on offer, so that the model can call a tool and read why it fails. */
  private list(entry: Entry, kind: ListKind): void {
    const { lists, desk } = this.parts;
    const whole = lists.lastKnown(kind) ?? emptyList(entry.message, kind);
    lists.told(kind, whole);
    desk.answerAgain(entry, whole);
  }

  private greet(entry: Entry): void {
    const { options, session, lists, desk, absence } = this.parts;
    const { message } = entry;
    const loss = absence();
    const explanation = this.explanation(loss, undefined, false);
    if (options.startup().required) {
      // The user wants the run to fail without this server, and the client shows an error's text.
      desk.answer(
        entry,
        message.method === 'initialize' ? refusal(message, explanation, loss) : noDiscovery(message, explanation),
      );
      return;
    }
    const why = `${explanation}\nIts tools will be announced as soon as it runs.`;
    const discovery = options.cache.lastDiscovery();
    if (message.method === 'initialize') desk.answer(entry, improvisedGreeting(message, options.name, why));
    else if (discovery) desk.answerAgain(entry, withSource(discovery, ['result', 'instructions'], JSON.stringify(why)));
    else {
      desk.answer(entry, noDiscovery(message, why));
      return;
    }
    session.improvised = true;
    if (!lists.lastKnown(TOOLS_LIST)) lists.told(TOOLS_LIST, emptyList(message, TOOLS_LIST));
  }
}
