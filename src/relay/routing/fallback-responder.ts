import type { SupervisorStatus } from '../../../supervisor/transition.ts';
import { type JsonObject, stringAt, valueAt } from '../../core/json.ts';
import {
  emptyList,
  emptyResult,
  improvisedGreeting,
  noDiscovery,
  refusal,
  whileOff,
} from '../../protocol/fallback-results.ts';
import { type Message, withSource } from '../../protocol/message.ts';
import { isOpening, type ListKind, LOG_LEVELS, listKindOf, TOOLS_LIST } from '../../protocol/methods.ts';
import { acknowledgement, watchedUris } from './notifications.ts';
import type { Uses } from './parts.ts';
import type { PendingRequest } from './request-table.ts';
import { explain, type RequestOutcome, type ServerFailure } from './server-failure.ts';

/** A server that fails at launch gets quick retries for this long before we greet the client in its place. */
const LAUNCH_RETRY_MS = 2000;
/** The client began to count before we ran, and our answer must still reach it. */
const LIMIT_MARGIN_MS = 1500;

const errorData = ({ diagnosis, exitCode, signal }: ServerFailure): JsonObject => ({
  cause: diagnosis?.cause,
  exitCode,
  signal,
});

type FallbackResponderParts = Uses<
  'requests' | 'session' | 'lists' | 'writer' | 'state' | 'supervisor' | 'journal',
  'name' | 'clock' | 'policy' | 'cache' | 'startup'
>;

/** Answers the client while the server cannot: before it is started, and when it is slow to come or dead. */
export class FallbackResponder {
  private firstOpeningAt: number | undefined;

  constructor(private readonly parts: FallbackResponderParts) {}

  /** Why there is no server to write to. */
  absence(): ServerFailure {
    const { state, supervisor, journal } = this.parts;
    const { connection, lastFailure } = state;
    if (supervisor.status.state !== 'starting' && lastFailure) return lastFailure;
    if (lastFailure?.diagnosis) return { ...lastFailure, happened: `${lastFailure.happened}, and is not back yet` };
    const { diagnosis, stderr } = journal.examine({ hang: true, ...connection?.upstream.output() }, 'startup');
    // Silence alone is no fault in a server that is starting.
    return { happened: 'is still starting', diagnosis: diagnosis.cause === 'hang' ? undefined : diagnosis, stderr };
  }

  /** Answers a request without starting the server, where the answer is certain. */
  answerWhileIdle(request: PendingRequest): boolean {
    const { options, session, lists, writer } = this.parts;
    const { message } = request;
    if (message.method === 'subscriptions/listen') {
      return session.greeting !== undefined && watchedUris(message).length === 0 && this.grant(request);
    }
    if (this.isFormality(message)) {
      writer.answer(request, emptyResult(message));
      return true;
    }
    const kind = listKindOf(message.method);
    const cacheable = kind ? valueAt(message.body, 'params', 'cursor') === undefined : isOpening(message.method);
    const cached = cacheable ? options.cache.lookup(message.method, session.profile(message)) : undefined;
    if (!cached) return false;
    if (kind) lists.told(kind, cached);
    writer.answerAgain(request, cached);
    return true;
  }

  /** Answers for a server that is switched off, in a way that lets it take over once it is on. */
  answerWhileOff(request: PendingRequest, reason: string): void {
    const { options, session, writer } = this.parts;
    const { message } = request;
    if (message.method === 'initialize') {
      writer.answer(request, improvisedGreeting(message, options.name, ''));
      session.improvised = true;
    } else if (message.method === 'server/discover' && !session.established)
      writer.answer(request, noDiscovery(message));
    else writer.answer(request, whileOff(message, reason));
  }

  /** Whether to answer in the server's place: it has failed, or the client is about to give up on it. */
  isOverdue(request: PendingRequest): boolean {
    const { options, session, state, supervisor } = this.parts;
    const { status } = supervisor;
    const { method } = request.message;
    if (isOpening(method)) return this.isOpeningOverdue(request, status);
    if (status.state === 'failed') return true;
    // The client has been told that the server is there, and may hang up on an unanswered ping.
    if (method === 'ping' && session.established) return true;
    const now = options.clock.now();
    if (!state.lastFailure?.diagnosis)
      return session.improvised && listKindOf(method) !== undefined && now >= request.arrivedAt + this.patienceMs();
    const retryAt = status.state === 'dropped' ? status.retryAt : undefined;
    if (retryAt !== undefined && (method === 'ping' || (listKindOf(method) && !this.parts.state.hasServed)))
      return true;
    return Math.max(now, retryAt ?? 0) >= request.waitingSince + options.policy().restart.queueWaitMs;
  }

  /** Settles a message that no server is going to take. */
  answerInstead(request: PendingRequest): void {
    const { requests, writer } = this.parts;
    const { message } = request;
    const kind = listKindOf(message.method);
    if (message.kind !== 'request') requests.move(request, 'closed');
    else if (isOpening(message.method)) this.greet(request);
    else if (kind && valueAt(message.body, 'params', 'cursor') === undefined) this.list(request, kind);
    else if (message.method === 'subscriptions/listen') this.grant(request);
    else if (this.isFormality(message)) writer.answer(request, emptyResult(message));
    else this.refuse(request, this.absence(), request.resent ? 'interrupted' : 'unsent');
  }

  refuse(request: PendingRequest, failure: ServerFailure, outcome: RequestOutcome, serverLives = false): void {
    const text = this.explanation(failure, outcome, this.parts.state.hasServed && !serverLives);
    const { writer } = this.parts;
    // The model reads a tool's failure, and need not be told twice.
    if (!serverLives && request.message.method === 'tools/call') writer.notices.delete('state');
    writer.answer(request, refusal(request.message, text, errorData(failure)), failure);
  }

  private isOpeningOverdue({ arrivedAt }: PendingRequest, status: SupervisorStatus): boolean {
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

  private explanation(failure: ServerFailure, outcome: RequestOutcome | undefined, stateLost: boolean): string {
    const { options, supervisor } = this.parts;
    return explain(failure, outcome, {
      name: options.name,
      status: supervisor.status,
      now: options.clock.now(),
      stateLost,
    });
  }

  /** A request whose whole answer is "yes". The level is kept for the server's start. */
  private isFormality({ method, body }: Message): boolean {
    const { session } = this.parts;
    if (method === 'ping') return !session.isStateless;
    const level = stringAt(body, 'params', 'level') ?? '';
    return method === 'logging/setLevel' && session.offers('logging') && LOG_LEVELS.includes(level);
  }

  private grant(listen: PendingRequest): true {
    const { requests, session, writer } = this.parts;
    if (!listen.acknowledged) writer.tell(acknowledgement(listen.message, session));
    listen.acknowledged = true;
    requests.move(listen, 'standing');
    return true;
  }

  /** The last list stays on offer, so that the model can call a tool and read why it fails. */
  private list(request: PendingRequest, kind: ListKind): void {
    const { lists, writer } = this.parts;
    const whole = lists.lastKnown(kind) ?? emptyList(request.message, kind);
    lists.told(kind, whole);
    writer.answerAgain(request, whole);
  }

  private greet(request: PendingRequest): void {
    const { options, session, lists, writer } = this.parts;
    const { message } = request;
    const failure = this.absence();
    const explanation = this.explanation(failure, undefined, false);
    if (options.startup().required) {
      // The user wants the run to fail without this server, and the client shows an error's text.
      writer.answer(
        request,
        message.method === 'initialize'
          ? refusal(message, explanation, errorData(failure))
          : noDiscovery(message, explanation),
      );
      return;
    }
    const why = `${explanation}\nIts tools will be announced as soon as it runs.`;
    const discovery = options.cache.lastDiscovery();
    if (message.method === 'initialize') writer.answer(request, improvisedGreeting(message, options.name, why));
    else if (discovery)
      writer.answerAgain(request, withSource(discovery, ['result', 'instructions'], JSON.stringify(why)));
    else {
      writer.answer(request, noDiscovery(message, why));
      return;
    }
    session.improvised = true;
    if (!lists.lastKnown(TOOLS_LIST)) lists.told(TOOLS_LIST, emptyList(message, TOOLS_LIST));
  }
}
