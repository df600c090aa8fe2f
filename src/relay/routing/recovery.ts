import { restartDelay } from '../../../supervisor/backoff.ts';
import { isUp, type SupervisorStatus } from '../../../supervisor/transition.ts';
import type { Symptom } from '../../core/diagnosis.ts';
import { noDiscovery } from '../../protocol/fallback-results.ts';
import { errorResponse, type Message, type RequestId, SERVER_UNAVAILABLE } from '../../protocol/message.ts';
import { isOpening, isRepeatable, toolNameOf } from '../../protocol/methods.ts';
import type { Ending } from '../../protocol/upstream.ts';
import type { FallbackResponder } from './fallback-responder.ts';
import type { Uses } from './parts.ts';
import type { PendingRequest } from './request-table.ts';
import { retryClassOf, type ServerFailure, stateLostNotice, whatHappened } from './server-failure.ts';
import type { ServerWriter } from './server-writer.ts';

/** A server that has just gone down is likely to be edited. One that stays down must not keep its relay busy. */
const WATCH = { eagerTimes: 30, eagerMs: 1000, laterMs: 10_000 };

interface RecoveryParts
  extends Uses<
    'state' | 'supervisor' | 'requests' | 'serverRequests' | 'session' | 'lists' | 'journal' | 'writer',
    'name' | 'clock' | 'random' | 'policy' | 'hasChanged' | 'fatalChecks' | 'cache'
  > {
  serverWriter: ServerWriter;
  fallback: FallbackResponder;
}

/** Judges a server's end, and resends or fails the requests that it had. */
export class Recovery {
  /** A `server/discover` that the server died of. It is worth remembering once the server proves sound otherwise. */
  private fatalDiscovery: Message | undefined;
  private readonly retries = new WeakMap<PendingRequest, number>();
  /** The looks at its definition since the server was last up or edited. */
  private watches = 0;

  constructor(private readonly parts: RecoveryParts) {}

  serverEnded(symptom: Ending, unprocessed: readonly RequestId[]): void {
    const { supervisor, journal, state } = this.parts;
    const { connection } = state;
    if (supervisor.status.state === 'stopped') return;
    if (this.departed(symptom, unprocessed) || this.diedOfCheck(symptom, unprocessed) || this.leftWhileIdle(symptom))
      return;
    const failure = journal.examine(symptom, isUp(supervisor.status) ? 'running' : 'startup');
    const retryClass = symptom.startsAnother ? 'expected' : retryClassOf(failure);
    const mayBeEra = retryClass === 'transient' || retryClass === 'permanent';
    const expected = mayBeEra && this.answerFatalDiscovery(symptom);
    if (!expected) journal.lost(failure, symptom.hang === true, connection?.upstream.pid);
    supervisor.dispatch({
      type: 'down',
      retryClass: expected ? 'expected' : retryClass,
      notBeforeMs: symptom.retryAfterMs ?? 0,
    });
    this.abandon(expected ? { happened: 'exited on server/discover' } : failure, unprocessed);
  }

  /** Lets go of the server, and resends or fails each request that it still had. */
  abandon(failure: ServerFailure, unprocessed: readonly RequestId[] = []): void {
    const { state, session, requests, writer, serverWriter, fallback, serverRequests, lists, options } = this.parts;
    const neverRan = new Set(unprocessed);
    const wasServing = state.lastFailure === undefined && state.hasServed;
    const isProcess = state.connection?.upstream.pid !== undefined;
    // A remote server without sessions keeps nothing for us that a new connection would lose.
    const hadState = state.connection?.pristine === false && (isProcess || !session.isStateless);
    if (hadState && wasServing) writer.notices.set('state', stateLostNotice(options.name, failure, isProcess));
    state.connection?.close();
    state.connection = undefined;
    state.lastFailure = failure;
    lists.serverGone();
    writer.tellAll(serverRequests.abandon());

    const now = options.clock.now();
    // What was only held back by a check or a full pipe starts its wait now.
    if (wasServing) for (const request of requests.waiting) request.waitingSince = now;
    const again: PendingRequest[] = [];
    for (const request of requests.inState('sent')) {
      if (request.acknowledged) requests.move(request, 'standing');
      else if (this.mayResend(request, neverRan.has(request.message.id))) again.push(request);
      else fallback.refuse(request, failure, request.resent ? 'interrupted-again' : 'interrupted');
    }
    requests.requeue(again, now);
    serverWriter.reviewWaiting();
  }

  /** One request to a remote server has failed, though its session stands. */
  requestFailed(id: RequestId, symptom: Symptom, unprocessed: boolean): void {
    const { requests, state, supervisor } = this.parts;
    const { connection } = state;
    const request = requests.answeredBy(id);
    const isOurs = connection?.owns(id);
    if (!connection || !(request || isOurs)) return;
    // A session that is really gone ends by itself, so a failed check is no reason to give it up.
    if (isUp(supervisor.status) && connection.checkFailed(id)) return;
    if (!isUp(supervisor.status)) this.serverEnded(symptom, unprocessed ? [id] : []);
    else if (request) this.retryOrRefuse(request, symptom, unprocessed);
    // Settled here, as an answer of our own making is no sign of life.
    else connection.take(errorResponse(id, SERVER_UNAVAILABLE, 'The request failed.'));
  }

  /** A server that is down is tried again as soon as its definition changes. */
  watchDefinition(status: SupervisorStatus): void {
    const { options, supervisor } = this.parts;
    if (isUp(status)) this.watches = 0;
    if (status.state !== 'failed' && status.state !== 'dropped') return;
    options.clock.after(this.watches++ < WATCH.eagerTimes ? WATCH.eagerMs : WATCH.laterMs, async () => {
      const hasChanged = supervisor.status === status && (await options.hasChanged());
      if (supervisor.status !== status) return;
      if (!hasChanged) return this.watchDefinition(status);
      this.watches = 0;
      supervisor.dispatch({ type: 'due' });
    });
  }

  /** The client has stopped waiting for a `server/discover` that the server ignored. */
  handshakeDone(): void {
    const { requests, writer, session, options } = this.parts;
    const ignored = requests.inState('sent').filter(({ message }) => message.method === 'server/discover');
    for (const request of ignored) writer.answer(request, noDiscovery(request.message));
    requests.preempted = ignored[0]?.message.id ?? requests.preempted;
    const discovery = this.fatalDiscovery ?? ignored[0]?.message;
    if (discovery) options.cache.store(discovery.method, session.profile(discovery), noDiscovery(discovery));
  }

  private retryOrRefuse(request: PendingRequest, symptom: Symptom, unprocessed: boolean): void {
    const { journal, fallback, requests, serverWriter, options } = this.parts;
    const { clock, random, policy } = options;
    const failure = journal.examine(symptom, 'running');
    const failures = (this.retries.get(request) ?? 0) + 1;
    this.retries.set(request, failures);
    const delay = Math.max(restartDelay(failures + 1, policy().restart, random()), symptom.retryAfterMs ?? 0);
    const inTime = request.acknowledged || clock.now() + delay < request.arrivedAt + policy().restart.queueWaitMs;
    const outcome = request.resent ? 'interrupted-again' : unprocessed ? 'unsent' : 'interrupted';
    if (!failure.diagnosis.permanent && inTime && this.mayResend(request, unprocessed || request.acknowledged)) {
      requests.move(request, 'held');
      clock.after(delay, () => {
        if (request.state !== 'held') return;
        request.progressFloor = request.progress;
        serverWriter.enqueue(request);
        serverWriter.flush();
      });
    } else {
      journal.note(
        'notice',
        `A ${request.message.method} request failed: the server ${failure.happened}. ${failure.diagnosis.summary}`,
      );
      fallback.refuse(request, failure, outcome, true);
    }
    serverWriter.flush();
  }

  /** A read goes again once only, as it may be what killed the server. */
  private mayResend(request: PendingRequest, neverRan: boolean): boolean {
    const { method } = request.message;
    if (neverRan || isOpening(method)) return true;
    const tool = toolNameOf(request.message);
    if (request.resent || !(tool === undefined ? isRepeatable(method) : this.parts.lists.isReadOnly(tool)))
      return false;
    request.resent = true;
    return true;
  }

  private diedOfCheck(symptom: Symptom, unprocessed: readonly RequestId[]): boolean {
    const { state, requests, journal, supervisor, options } = this.parts;
    const { connection } = state;
    const method = requests.working === 0 ? connection?.checks.killer(symptom) : undefined;
    if (method === undefined) return false;
    options.fatalChecks.add(method);
    const happened = `${whatHappened(symptom)} on a health check (${method})`;
    journal.note('notice', `The server ${happened}, and will not be checked that way again.`, connection?.upstream.pid);
    supervisor.dispatch({ type: 'down', retryClass: 'expected', notBeforeMs: 0 });
    this.abandon({ happened }, unprocessed);
    return true;
  }

  private departed({ departure }: Ending, unprocessed: readonly RequestId[]): boolean {
    if (!departure) return false;
    const { happened, hadState } = departure;
    const { state, journal, supervisor } = this.parts;
    if (state.connection) state.connection.pristine = !hadState;
    journal.note('notice', `The server ${happened}.`, state.connection?.upstream.pid);
    supervisor.dispatch({ type: 'down', retryClass: 'expected', notBeforeMs: 0 });
    this.abandon({ happened }, unprocessed);
    return true;
  }

  /** Some servers leave when unused. Started again at once, such a one would only leave again. */
  private leftWhileIdle({ exitCode }: Symptom): boolean {
    const { state, requests, journal, supervisor } = this.parts;
    const isOwed = requests.inState('waiting', 'sent').some(({ acknowledged }) => !acknowledged);
    if (exitCode !== 0 || isOwed || !isUp(supervisor.status)) return false;
    journal.note(
      'idle',
      'It exited with exit code 0 while unused, and starts again at the next request.',
      state.connection?.upstream.pid,
    );
    supervisor.dispatch({ type: 'rest' });
    this.abandon({ happened: 'exited while unused' });
    return true;
  }

  /** Some servers of the older era exit on any request before `initialize`. */
  private answerFatalDiscovery({ exitCode, signal }: Symptom): boolean {
    const { requests, session, writer, journal, options } = this.parts;
    const request = requests.inState('sent').find(({ message }) => message.method === 'server/discover');
    if (!request || (exitCode ?? signal) === undefined) return false;
    if (session.established ? session.isStateless : options.cache.lastDiscovery()) return false;
    this.fatalDiscovery = request.message;
    writer.answer(request, noDiscovery(request.message));
    journal.note('notice', 'The server exited on server/discover, as some older ones do, and is being started afresh.');
    return true;
  }
}
