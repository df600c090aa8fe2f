import { restartDelay } from '../../../supervisor/backoff.ts';
import type { InHand } from '../../../supervisor/health.ts';
import { isUp, type SupervisorStatus } from '../../../supervisor/transition.ts';
import type { Symptom } from '../../core/diagnosis.ts';
import { stringAt } from '../../core/json.ts';
import { noDiscovery } from '../../protocol/fallback-results.ts';
import { errorResponse, type Message, type RequestId, SERVER_UNAVAILABLE } from '../../protocol/message.ts';
import { isOpening, isRealRequest, isRepeatable, toolNameOf } from '../../protocol/methods.ts';
import type { Upstream } from '../../protocol/upstream.ts';
import { missedUpdates } from './notifications.ts';
import type { Relay } from './relay.ts';
import { replay } from './replay.ts';
import { isWork, type PendingRequest } from './request-table.ts';
import { ServerConnection } from './server-connection.ts';
import {
  inOurWords,
  instructionsNotice,
  retryClassOf,
  type ServerFailure,
  stateLostNotice,
  whatHappened,
} from './server-failure.ts';

const WATCH_EVERY_MS = 1000;
/** A server that ends by one of these was ended by someone else. */
const SENT_SIGNALS = ['SIGKILL', 'SIGTERM', 'SIGINT', 'SIGHUP'];

/** What happens to the client's requests as each server comes, fails and goes. */
export class Lifecycle {
  /** When the server last became ready or had work. */
  usedAt = 0;
  lastFailure: ServerFailure | undefined;
  /** A `server/discover` that the server died of. It is worth remembering once the server proves sound otherwise. */
  private fatalDiscovery: Message | undefined;
  /** The server's instructions, where the client was greeted with others. */
  private toldInstructions: string | undefined;
  private readonly retries = new WeakMap<PendingRequest, number>();

  constructor(private readonly relay: Relay) {}

  /** Why there is no server to write to. */
  absence(): ServerFailure {
    const { connection, status, journal } = this.relay;
    if (status.state !== 'starting' && this.lastFailure) return this.lastFailure;
    if (this.lastFailure?.diagnosis)
      return { ...this.lastFailure, happened: `${this.lastFailure.happened}, and is not back yet` };
    const { diagnosis, stderr } = journal.examine({ hang: true, ...connection?.upstream.output() }, 'startup');
    // Silence alone is no fault in a server that is starting.
    return { happened: 'is still starting', diagnosis: diagnosis.cause === 'hang' ? undefined : diagnosis, stderr };
  }

  /** Clients open, ping and list by themselves. Each try at a refused login may lock an account or open a prompt. */
  isWorthStartingFor({ method }: Message): boolean {
    if (this.relay.status.state !== 'failed') return true;
    return this.lastFailure && retryClassOf(this.lastFailure) === 'needs-user'
      ? isRealRequest(method)
      : method !== 'ping' && !isOpening(method);
  }

  /** A server that is down is tried again as soon as its definition changes. */
  watchDefinition(status: SupervisorStatus): void {
    const { relay } = this;
    if (status.state !== 'failed' && status.state !== 'dropped') return;
    relay.options.clock.after(WATCH_EVERY_MS, async () => {
      const hasChanged = relay.status === status && (await relay.options.hasChanged());
      if (relay.status !== status) return;
      if (hasChanged) relay.supervisor.dispatch({ type: 'due' });
      else this.watchDefinition(status);
    });
  }

  launched(upstream: Upstream): void {
    const { relay } = this;
    const { options, session, requests, journal } = relay;
    const { health, stopDetached } = options.policy();
    const connection = new ServerConnection({
      upstream,
      session,
      clock: options.clock,
      policy: health,
      stopDetached,
      location: options.location(),
      fatalChecks: options.fatalChecks,
      isClientsId: (id) => requests.find(id) !== undefined,
      measured: (latencyMs) => journal.measured(latencyMs),
      hasClientsWork: () => requests.working > 0,
      inHand: () => this.inHand(connection),
      isAwaited: () => requests.hasWork || (!isUp(relay.status) && requests.sent > 0),
      slow: () => relay.supervisor.dispatch({ type: 'slow' }),
      hung: () => this.hung(connection),
    });
    relay.connection = connection;
    this.usedAt = connection.startedAt;
    journal.note('start', 'Started.', upstream.pid);
    connection.updateStopPolicy();
    if (relay.clientIsBehind) upstream.pause();
    if (session.established) void this.catchUp(connection);
    else this.open(connection);
  }

  ready(connection: ServerConnection): void {
    const { supervisor, journal, options, fallback } = this.relay;
    if (supervisor.status.state !== 'starting') return;
    this.usedAt = options.clock.now();
    journal.connected(this.usedAt - connection.startedAt, connection.upstream.pid);
    options.cache.serverStarted();
    fallback.hasServed = true;
    this.lastFailure = undefined;
    supervisor.dispatch({ type: 'ready' });
  }

  /** The client has stopped waiting for a `server/discover` that the server ignored. */
  handshakeDone(): void {
    const { requests, writer, session, options } = this.relay;
    const ignored = requests.inState('sent').filter(({ message }) => message.method === 'server/discover');
    for (const request of ignored) writer.answer(request, noDiscovery(request.message));
    requests.preempted = ignored[0]?.message.id ?? requests.preempted;
    const discovery = this.fatalDiscovery ?? ignored[0]?.message;
    if (discovery) options.cache.store(discovery.method, session.profile(discovery), noDiscovery(discovery));
  }

  /** Replays the session to a new server. `greeting` is its answer to a handshake that it has been sent already. */
  async catchUp(connection: ServerConnection, greeting?: Promise<Message>): Promise<void> {
    const { session, options, journal, lists, writer, requests, fallback } = this.relay;
    connection.isOpen = false;
    connection.greeting = false;
    const { refusal, differences, opening } = await replay(session, connection, options.clock, greeting);
    if (this.relay.connection !== connection) return;
    // The client has turned to the handshake meanwhile.
    if (refusal === undefined && session.handshake && !connection.initialized) return this.catchUp(connection);
    if (refusal !== undefined) {
      const { stderr = '', stdout } = connection.upstream.output();
      this.lose({ stdout, stderr: `${stderr}Error: the server refused initialize: ${refusal}` }, []);
      return;
    }
    if (differences.length > 0)
      journal.note('notice', `The server ${differences.join(' and ')}. Reconnect it in the client.`);
    if (fallback.hasServed) writer.tellAll(missedUpdates(session, requests.listens()));
    this.ready(connection);
    if (opening) options.cache.store(opening.request.method, session.profile(opening.request), opening.response);
    const instructions = stringAt(opening?.response.body, 'result', 'instructions');
    if (instructions && instructions !== (this.toldInstructions ?? stringAt(session.greeting, 'instructions'))) {
      this.toldInstructions = instructions;
      writer.notices.set('instructions', instructionsNotice(options.name, instructions));
    }
    lists.compare(connection);
    this.open(connection);
  }

  lose(symptom: Symptom, unprocessed: readonly RequestId[]): void {
    const { supervisor, journal, connection } = this.relay;
    if (supervisor.status.state === 'stopped') return;
    if (this.diedOfCheck(symptom, unprocessed) || this.leftWhileIdle(symptom)) return;
    const examined = journal.examine(symptom, isUp(supervisor.status) ? 'running' : 'startup');
    const failure = connection ? examined : inOurWords(examined);
    const expected = retryClassOf(failure) !== 'needs-user' && this.answerFatalDiscovery(symptom);
    if (!expected) journal.lost(failure, symptom.hang === true, connection?.upstream.pid);
    const retryClass = expected ? 'expected' : retryClassOf(failure);
    supervisor.dispatch({ type: 'down', retryClass, notBeforeMs: symptom.retryAfterMs ?? 0 });
    this.abandon(expected ? { happened: 'exited on server/discover' } : failure, unprocessed);
  }

  /** Lets go of the server, and resends or fails each request that it still had. */
  abandon(failure: ServerFailure, unprocessed: readonly RequestId[] = []): void {
    const { relay } = this;
    const { requests, writer, fallback, serverRequests, lists, options } = relay;
    const neverRan = new Set(unprocessed);
    const wasServing = this.lastFailure === undefined && fallback.hasServed;
    const isProcess = relay.connection?.upstream.pid !== undefined;
    // A remote server without sessions keeps nothing for us that a new connection would lose.
    const hadState = relay.connection?.pristine === false && (isProcess || !relay.session.isStateless);
    if (hadState && wasServing) writer.notices.set('state', stateLostNotice(options.name, failure, isProcess));
    relay.connection?.close();
    relay.connection = undefined;
    this.lastFailure = failure;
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
    relay.reviewWaiting();
  }

  /** One request to a remote server has failed, though its session stands. */
  requestFailed(id: RequestId, symptom: Symptom, unprocessed: boolean): void {
    const { connection, requests, status } = this.relay;
    const request = requests.answeredBy(id);
    const isOurs = connection?.owns(id);
    if (!connection || !(request || isOurs)) return;
    // A session that is really gone ends by itself, so a failed check is no reason to give it up.
    if (isUp(status) && connection.checkFailed(id)) return;
    if (!isUp(status)) this.lose(symptom, unprocessed ? [id] : []);
    else if (request) this.retryOrRefuse(request, symptom, unprocessed);
    // Settled here, as an answer of our own making is no sign of life.
    else connection.take(errorResponse(id, SERVER_UNAVAILABLE, 'The request failed.'));
  }

  private retryOrRefuse(request: PendingRequest, symptom: Symptom, unprocessed: boolean): void {
    const { journal, fallback, requests, options } = this.relay;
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
        this.relay.enqueue(request);
        this.relay.flush();
      });
    } else {
      journal.note(
        'notice',
        `A ${request.message.method} request failed: the server ${failure.happened}. ${failure.diagnosis.summary}`,
      );
      fallback.refuse(request, failure, outcome, true);
    }
    this.relay.flush();
  }

  /** A read goes again once only, as it may be what killed the server. */
  private mayResend(request: PendingRequest, neverRan: boolean): boolean {
    const { method } = request.message;
    if (neverRan || isOpening(method)) return true;
    const tool = toolNameOf(request.message);
    if (request.resent || !(tool === undefined ? isRepeatable(method) : this.relay.lists.isReadOnly(tool)))
      return false;
    request.resent = true;
    return true;
  }

  private diedOfCheck(symptom: Symptom, unprocessed: readonly RequestId[]): boolean {
    const { connection, requests, journal, supervisor, options } = this.relay;
    const { exitCode, signal = '' } = symptom;
    const isOwnDoing = exitCode !== undefined || (signal !== '' && !SENT_SIGNALS.includes(signal));
    const method = isOwnDoing && requests.working === 0 ? connection?.checks.killer() : undefined;
    if (method === undefined) return false;
    options.fatalChecks.add(method);
    const happened = `${whatHappened(symptom)} on a health check (${method})`;
    journal.note('notice', `The server ${happened}, and will not be checked that way again.`, connection?.upstream.pid);
    supervisor.dispatch({ type: 'down', retryClass: 'expected', notBeforeMs: 0 });
    this.abandon({ happened }, unprocessed);
    return true;
  }

  /** Some servers leave when unused. Started again at once, such a one would only leave again. */
  private leftWhileIdle({ exitCode }: Symptom): boolean {
    const { connection, requests, status, journal, supervisor } = this.relay;
    const isOwed = requests.inState('waiting', 'sent').some(({ acknowledged }) => !acknowledged);
    if (exitCode !== 0 || isOwed || !isUp(status)) return false;
    journal.note(
      'idle',
      'It exited with exit code 0 while unused, and starts again at the next request.',
      connection?.upstream.pid,
    );
    supervisor.dispatch({ type: 'rest' });
    this.abandon({ happened: 'exited while unused' });
    return true;
  }

  /** Some servers of the older era exit on any request before `initialize`. */
  private answerFatalDiscovery({ exitCode, signal }: Symptom): boolean {
    const { requests, session, writer, journal, options } = this.relay;
    const request = requests.inState('sent').find(({ message }) => message.method === 'server/discover');
    if (!request || (exitCode ?? signal) === undefined) return false;
    if (session.established ? session.isStateless : options.cache.lastDiscovery()) return false;
    this.fatalDiscovery = request.message;
    writer.answer(request, noDiscovery(request.message));
    journal.note('notice', 'The server exited on server/discover, as some older ones do, and is being started afresh.');
    return true;
  }

  private open(connection: ServerConnection): void {
    const { requests, options } = this.relay;
    connection.isOpen = true;
    requests.requeue(requests.inState('standing'), options.clock.now());
    this.relay.flush();
  }

  private inHand(connection: ServerConnection): InHand | 'excused' {
    const { requests, status, clientIsBehind } = this.relay;
    if (clientIsBehind || this.awaitsClient()) return 'excused';
    if (!isUp(status)) return requests.sent + connection.asking > 0 ? 'start' : 'excused';
    if (requests.working > 0 || connection.working) return 'call';
    return connection.holdsCancelled || !connection.hasWarmedUp ? 'unseen' : 'nothing';
  }

  /** Whether a call may be waiting on the client. A request that the server made before the call is not its doing. */
  private awaitsClient(): boolean {
    const { requests, serverRequests } = this.relay;
    const { lastAskedAt } = serverRequests;
    return (
      lastAskedAt !== undefined &&
      requests.inState('sent').some((request) => isWork(request) && request.arrivedAt <= lastAskedAt)
    );
  }

  private hung(connection: ServerConnection): void {
    const { requests, session, status } = this.relay;
    const opening = session.handshake ? 'initialize' : 'server/discover';
    const ours = isUp(status) || connection.asking === 0 ? connection.checks.openMethods : [opening];
    const unanswered = [...new Set([...requests.inState('sent').map(({ message }) => message.method), ...ours])];
    this.lose({ hang: true, unanswered, ...connection.upstream.output() }, []);
  }
}
