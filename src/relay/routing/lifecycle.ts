import { restartDelay } from '../../../supervisor/backoff.ts';
import type { InHand } from '../../../supervisor/health.ts';
import { isUp, type Status } from '../../../supervisor/transition.ts';
import type { Symptom } from '../../core/diagnosis.ts';
import { stringAt } from '../../core/json.ts';
import { noDiscovery } from '../../protocol/fallback-results.ts';
import { errorResponse, type Message, type RequestId, SERVER_UNAVAILABLE } from '../../protocol/message.ts';
import { isOpening, isRealRequest, isRepeatable, toolNameOf } from '../../protocol/methods.ts';
import type { Upstream } from '../../protocol/upstream.ts';
import { missedUpdates } from './notifications.ts';
import type { Relay } from './relay.ts';
import { replay } from './replay.ts';
import { type Entry, isWork } from './request-table.ts';
import { Link } from './server-connection.ts';
import {
  inOurWords,
  instructionsNotice,
  type Loss,
  outlookOf,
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
  lastLoss: Loss | undefined;
  /** A `server/discover` that the server died of. It is worth remembering once the server proves sound otherwise. */
  private fatalDiscovery: Message | undefined;
  /** The server's instructions, where the client was greeted with others. */
  private toldInstructions: string | undefined;
  private readonly retries = new WeakMap<Entry, number>();

  constructor(private readonly relay: Relay) {}

  /** Why there is no server to write to. */
  absence(): Loss {
    const { link, status, journal } = this.relay;
    if (status.state !== 'starting' && this.lastLoss) return this.lastLoss;
    if (this.lastLoss?.diagnosis)
      return { ...this.lastLoss, happened: `${this.lastLoss.happened}, and is not back yet` };
    const { diagnosis, stderr } = journal.examine({ hang: true, ...link?.upstream.output() }, 'startup');
    // Silence alone is no fault in a server that is starting.
    return { happened: 'is still starting', diagnosis: diagnosis.cause === 'hang' ? undefined : diagnosis, stderr };
  }

  /** Clients open, ping and list by themselves. Each try at a refused login may lock an account or open a prompt. */
  isWorthStartingFor({ method }: Message): boolean {
    if (this.relay.status.state !== 'failed') return true;
    return this.lastLoss && outlookOf(this.lastLoss) === 'needs-user'
      ? isRealRequest(method)
      : method !== 'ping' && !isOpening(method);
  }

  /** A server that is down is tried again as soon as its definition changes. */
  watchDefinition(status: Status): void {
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
    const { options, session, traffic, journal } = relay;
    const { health, stopDetached } = options.policy();
    const link = new Link({
      upstream,
      session,
      clock: options.clock,
      policy: health,
      stopDetached,
      location: options.location(),
      fatalChecks: options.fatalChecks,
      isClientsId: (id) => traffic.find(id) !== undefined,
      measured: (latencyMs) => journal.measured(latencyMs),
      hasClientsWork: () => traffic.working > 0,
      inHand: () => this.inHand(link),
      isAwaited: () => traffic.hasWork || (!isUp(relay.status) && traffic.sent > 0),
      slow: () => relay.supervisor.dispatch({ type: 'slow' }),
      hung: () => this.hung(link),
    });
    relay.link = link;
    this.usedAt = link.startedAt;
    journal.note('start', 'Started.', upstream.pid);
    link.updateStopPolicy();
    if (relay.clientIsBehind) upstream.pause();
    if (session.established) void this.catchUp(link);
    else this.open(link);
  }

  ready(link: Link): void {
    const { supervisor, journal, options, deputy } = this.relay;
    if (supervisor.status.state !== 'starting') return;
    this.usedAt = options.clock.now();
    journal.connected(this.usedAt - link.startedAt, link.upstream.pid);
    options.cache.serverStarted();
    deputy.hasServed = true;
    this.lastLoss = undefined;
    supervisor.dispatch({ type: 'ready' });
  }

  /** The client has stopped waiting for a `server/discover` that the server ignored. */
  handshakeDone(): void {
    const { traffic, desk, session, options } = this.relay;
    const ignored = traffic.inPlace('sent').filter(({ message }) => message.method === 'server/discover');
    for (const entry of ignored) desk.answer(entry, noDiscovery(entry.message));
    traffic.preempted = ignored[0]?.message.id ?? traffic.preempted;
    const discovery = this.fatalDiscovery ?? ignored[0]?.message;
    if (discovery) options.cache.store(discovery.method, session.profile(discovery), noDiscovery(discovery));
  }

  /** Replays the session to a new server. `greeting` is its answer to a handshake that it has been sent already. */
  async catchUp(link: Link, greeting?: Promise<Message>): Promise<void> {
    const { session, options, journal, lists, desk, traffic, deputy } = this.relay;
    link.isOpen = false;
    link.greeting = false;
    const { refusal, differences, opening } = await replay(session, link, options.clock, greeting);
    if (this.relay.link !== link) return;
    // The client has turned to the handshake meanwhile.
    if (refusal === undefined && session.handshake && !link.initialized) return this.catchUp(link);
    if (refusal !== undefined) {
      const { stderr = '', stdout } = link.upstream.output();
      this.lose({ stdout, stderr: `${stderr}Error: the server refused initialize: ${refusal}` }, []);
      return;
    }
    if (differences.length > 0)
      journal.note('notice', `The server ${differences.join(' and ')}. Reconnect it in the client.`);
    if (deputy.hasServed) desk.tellAll(missedUpdates(session, traffic.listens()));
    this.ready(link);
    if (opening) options.cache.store(opening.request.method, session.profile(opening.request), opening.response);
    const instructions = stringAt(opening?.response.body, 'result', 'instructions');
    if (instructions && instructions !== (this.toldInstructions ?? stringAt(session.greeting, 'instructions'))) {
      this.toldInstructions = instructions;
      desk.notices.set('instructions', instructionsNotice(options.name, instructions));
    }
    lists.compare(link);
    this.open(link);
  }

  lose(symptom: Symptom, unprocessed: readonly RequestId[]): void {
    const { supervisor, journal, link } = this.relay;
    if (supervisor.status.state === 'stopped') return;
    if (this.diedOfCheck(symptom, unprocessed) || this.leftWhileIdle(symptom)) return;
    const examined = journal.examine(symptom, isUp(supervisor.status) ? 'running' : 'startup');
    const loss = link ? examined : inOurWords(examined);
    const expected = outlookOf(loss) !== 'needs-user' && this.answerFatalDiscovery(symptom);
    if (!expected) journal.lost(loss, symptom.hang === true, link?.upstream.pid);
    const outlook = expected ? 'expected' : outlookOf(loss);
    supervisor.dispatch({ type: 'down', outlook, notBeforeMs: symptom.retryAfterMs ?? 0 });
    this.abandon(expected ? { happened: 'exited on server/discover' } : loss, unprocessed);
  }

  /** Lets go of the server, and resends or fails each request that it still had. */
  abandon(loss: Loss, unprocessed: readonly RequestId[] = []): void {
    const { relay } = this;
    const { traffic, desk, deputy, serverRequests, lists, options } = relay;
    const neverRan = new Set(unprocessed);
    const wasServing = this.lastLoss === undefined && deputy.hasServed;
    const isProcess = relay.link?.upstream.pid !== undefined;
    // A remote server without sessions keeps nothing for us that a new connection would lose.
    const hadState = relay.link?.pristine === false && (isProcess || !relay.session.isStateless);
    if (hadState && wasServing) desk.notices.set('state', stateLostNotice(options.name, loss, isProcess));
    relay.link?.close();
    relay.link = undefined;
    this.lastLoss = loss;
    lists.serverGone();
    desk.tellAll(serverRequests.abandon());

    const now = options.clock.now();
    // What was only held back by a check or a full pipe starts its wait now.
    if (wasServing) for (const entry of traffic.waiting) entry.waitingSince = now;
    const again: Entry[] = [];
    for (const entry of traffic.inPlace('sent')) {
      if (entry.acknowledged) traffic.move(entry, 'standing');
      else if (this.mayResend(entry, neverRan.has(entry.message.id))) again.push(entry);
      else deputy.refuse(entry, loss, entry.resent ? 'interrupted-again' : 'interrupted');
    }
    traffic.requeue(again, now);
    relay.reviewWaiting();
  }

  /** One request to a remote server has failed, though its session stands. */
  requestFailed(id: RequestId, symptom: Symptom, unprocessed: boolean): void {
    const { link, traffic, status } = this.relay;
    const entry = traffic.answeredBy(id);
    const isOurs = link?.owns(id);
    if (!link || !(entry || isOurs)) return;
    // A session that is really gone ends by itself, so a failed check is no reason to give it up.
    if (isUp(status) && link.checkFailed(id)) return;
    if (!isUp(status)) this.lose(symptom, unprocessed ? [id] : []);
    else if (entry) this.retryOrRefuse(entry, symptom, unprocessed);
    // Settled here, as an answer of our own making is no sign of life.
    else link.take(errorResponse(id, SERVER_UNAVAILABLE, 'The request failed.'));
  }

  private retryOrRefuse(entry: Entry, symptom: Symptom, unprocessed: boolean): void {
    const { journal, deputy, traffic, options } = this.relay;
    const { clock, random, policy } = options;
    const loss = journal.examine(symptom, 'running');
    const failures = (this.retries.get(entry) ?? 0) + 1;
    this.retries.set(entry, failures);
    const delay = Math.max(restartDelay(failures + 1, policy().restart, random()), symptom.retryAfterMs ?? 0);
    const inTime = entry.acknowledged || clock.now() + delay < entry.arrivedAt + policy().restart.queueWaitMs;
    const fate = entry.resent ? 'interrupted-again' : unprocessed ? 'unsent' : 'interrupted';
    if (!loss.diagnosis.permanent && inTime && this.mayResend(entry, unprocessed || entry.acknowledged)) {
      traffic.move(entry, 'held');
      clock.after(delay, () => {
        if (entry.place !== 'held') return;
        entry.progressFloor = entry.progress;
        this.relay.enqueue(entry);
        this.relay.flush();
      });
    } else {
      journal.note(
        'notice',
        `A ${entry.message.method} request failed: the server ${loss.happened}. ${loss.diagnosis.summary}`,
      );
      deputy.refuse(entry, loss, fate, true);
    }
    this.relay.flush();
  }

  /** A read goes again once only, as it may be what killed the server. */
  private mayResend(entry: Entry, neverRan: boolean): boolean {
    const { method } = entry.message;
    if (neverRan || isOpening(method)) return true;
    const tool = toolNameOf(entry.message);
    if (entry.resent || !(tool === undefined ? isRepeatable(method) : this.relay.lists.isReadOnly(tool))) return false;
    entry.resent = true;
    return true;
  }

  private diedOfCheck(symptom: Symptom, unprocessed: readonly RequestId[]): boolean {
    const { link, traffic, journal, supervisor, options } = this.relay;
    const { exitCode, signal = '' } = symptom;
    const isOwnDoing = exitCode !== undefined || (signal !== '' && !SENT_SIGNALS.includes(signal));
    const method = isOwnDoing && traffic.working === 0 ? link?.checks.killer() : undefined;
    if (method === undefined) return false;
    options.fatalChecks.add(method);
    const happened = `${whatHappened(symptom)} on a health check (${method})`;
    journal.note('notice', `The server ${happened}, and will not be checked that way again.`, link?.upstream.pid);
    supervisor.dispatch({ type: 'down', outlook: 'expected', notBeforeMs: 0 });
    this.abandon({ happened }, unprocessed);
    return true;
  }

  /** Some servers leave when unused. Started again at once, such a one would only leave again. */
  private leftWhileIdle({ exitCode }: Symptom): boolean {
    const { link, traffic, status, journal, supervisor } = this.relay;
    const isOwed = traffic.inPlace('waiting', 'sent').some(({ acknowledged }) => !acknowledged);
    if (exitCode !== 0 || isOwed || !isUp(status)) return false;
    journal.note(
      'idle',
      'It exited with exit code 0 while unused, and starts again at the next request.',
      link?.upstream.pid,
    );
    supervisor.dispatch({ type: 'rest' });
    this.abandon({ happened: 'exited while unused' });
    return true;
  }

  /** Some servers of the older era exit on any request before `initialize`. */
  private answerFatalDiscovery({ exitCode, signal }: Symptom): boolean {
    const { traffic, session, desk, journal, options } = this.relay;
    const entry = traffic.inPlace('sent').find(({ message }) => message.method === 'server/discover');
    if (!entry || (exitCode ?? signal) === undefined) return false;
    if (session.established ? session.isStateless : options.cache.lastDiscovery()) return false;
    this.fatalDiscovery = entry.message;
    desk.answer(entry, noDiscovery(entry.message));
    journal.note('notice', 'The server exited on server/discover, as some older ones do, and is being started afresh.');
    return true;
  }

  private open(link: Link): void {
    const { traffic, options } = this.relay;
    link.isOpen = true;
    traffic.requeue(traffic.inPlace('standing'), options.clock.now());
    this.relay.flush();
  }

  private inHand(link: Link): InHand | 'excused' {
    const { traffic, status, clientIsBehind } = this.relay;
    if (clientIsBehind || this.awaitsClient()) return 'excused';
    if (!isUp(status)) return traffic.sent + link.asking > 0 ? 'start' : 'excused';
    if (traffic.working > 0 || link.working) return 'call';
    return link.holdsCancelled || !link.hasWarmedUp ? 'unseen' : 'nothing';
  }

  /** Whether a call may be waiting on the client. A request that the server made before the call is not its doing. */
  private awaitsClient(): boolean {
    const { traffic, serverRequests } = this.relay;
    const { lastAskedAt } = serverRequests;
    return (
      lastAskedAt !== undefined &&
      traffic.inPlace('sent').some((entry) => isWork(entry) && entry.arrivedAt <= lastAskedAt)
    );
  }

  private hung(link: Link): void {
    const { traffic, session, status } = this.relay;
    const opening = session.handshake ? 'initialize' : 'server/discover';
    const ours = isUp(status) || link.asking === 0 ? link.checks.openMethods : [opening];
    const unanswered = [...new Set([...traffic.inPlace('sent').map(({ message }) => message.method), ...ours])];
    this.lose({ hang: true, unanswered, ...link.upstream.output() }, []);
  }
}
