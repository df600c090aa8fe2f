import type { InHand } from '../../../supervisor/health.ts';
import { isUp } from '../../../supervisor/transition.ts';
import type { Symptom } from '../../core/diagnosis.ts';
import { stringAt, valueAt } from '../../core/json.ts';
import type { Message } from '../../protocol/message.ts';
import type { Upstream } from '../../protocol/upstream.ts';
import { missedUpdates } from './notifications.ts';
import type { Uses } from './parts.ts';
import { replay } from './replay.ts';
import { isWork } from './request-table.ts';
import { rootsTaken } from './roots.ts';
import { ServerConnection } from './server-connection.ts';
import { instructionsNotice } from './server-failure.ts';

interface StartupParts
  extends Uses<
    'state' | 'supervisor' | 'requests' | 'serverRequests' | 'session' | 'lists' | 'journal' | 'writer',
    'name' | 'clock' | 'policy' | 'location' | 'fatalChecks' | 'cache'
  > {
  flush(): void;
  /** The server has hung, or turned down the handshake. */
  failed(symptom: Symptom): void;
}

/** Brings each new server to where the client is, and has its health watched. */
export class Startup {
  constructor(private readonly parts: StartupParts) {}

  launched(upstream: Upstream): void {
    const { options, state, supervisor, session, requests, journal, writer } = this.parts;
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
      isAwaited: () => requests.hasWork || (!isUp(supervisor.status) && requests.sent > 0),
      slow: () => supervisor.dispatch({ type: 'slow' }),
      hung: () => this.hung(connection),
    });
    state.connection = connection;
    state.usedAt = connection.startedAt;
    if (upstream.shared?.isResumed) {
      this.resume(connection);
      return;
    }
    // Others have kept the process running since this connection left it.
    if (upstream.shared && upstream.shared.host === state.lastHost) writer.notices.delete('state');
    state.lastHost = upstream.shared?.host;
    journal.note('start', upstream.shared ? 'Joined a shared process.' : 'Started.', upstream.pid);
    connection.updateStopPolicy();
    if (state.clientIsBehind) upstream.pause();
    if (session.established) void this.catchUp(connection);
    else this.open(connection);
  }

  ready(connection: ServerConnection): void {
    const { supervisor, journal, options, state } = this.parts;
    if (supervisor.status.state !== 'starting') return;
    state.usedAt = options.clock.now();
    journal.connected(state.usedAt - connection.startedAt, connection.upstream.pid);
    options.cache.serverStarted();
    state.hasServed = true;
    state.lastFailure = undefined;
    supervisor.dispatch({ type: 'ready' });
  }

  /** Replays the session to a new server. `greeting` is its answer to a handshake that it has been sent already. */
  async catchUp(connection: ServerConnection, greeting?: Promise<Message>): Promise<void> {
    const { session, options, journal, lists, writer, requests, state, failed } = this.parts;
    connection.isOpen = false;
    connection.greeting = false;
    const { refusal, differences, opening } = await replay(session, connection, options.clock, greeting);
    if (state.connection !== connection) return;
    // The client has turned to the handshake meanwhile.
    if (refusal === undefined && session.handshake && !connection.initialized) return this.catchUp(connection);
    if (refusal !== undefined) return failed({ ...connection.upstream.output(), errorReply: `initialize: ${refusal}` });
    if (differences.length > 0)
      journal.note('notice', `The server ${differences.join(' and ')}. Reconnect it in the client.`);
    if (state.hasServed) writer.tellAll(missedUpdates(session, requests.listens()));
    this.ready(connection);
    if (opening) options.cache.store(opening.request.method, session.profile(opening.request), opening.response);
    const instructions = stringAt(opening?.response.body, 'result', 'instructions');
    if (instructions && instructions !== (state.toldInstructions ?? stringAt(session.greeting, 'instructions'))) {
      state.toldInstructions = instructions;
      writer.notices.set('instructions', instructionsNotice(options.name, instructions));
    }
    const listed = lists.compare(connection);
    if (valueAt(session.handshake?.body, 'params', 'capabilities', 'roots')) {
      await rootsTaken({ ...this.parts, connection, clock: options.clock }, listed);
      if (state.connection !== connection) return;
    }
    this.open(connection);
  }

  /** The host still has the session that the relay had before it was parked. */
  private resume(connection: ServerConnection): void {
    connection.initialized = this.parts.session.initialized !== undefined;
    connection.pristine = !connection.upstream.shared?.isUsed;
    this.parts.supervisor.dispatch({ type: 'ready' });
    this.open(connection);
  }

  private open(connection: ServerConnection): void {
    const { requests, options, flush } = this.parts;
    connection.isOpen = true;
    requests.requeue(requests.inState('standing'), options.clock.now());
    flush();
  }

  private inHand(connection: ServerConnection): InHand | 'excused' {
    const { requests, supervisor, state } = this.parts;
    if (state.clientIsBehind || this.awaitsClient()) return 'excused';
    if (!isUp(supervisor.status)) return requests.sent + connection.asking > 0 ? 'start' : 'excused';
    if (requests.working > 0 || connection.working) return 'call';
    return connection.holdsCancelled || !connection.hasWarmedUp ? 'unseen' : 'nothing';
  }

  /** Whether a call may be waiting on the client. A request that the server made before the call is not its doing. */
  private awaitsClient(): boolean {
    const { requests, serverRequests } = this.parts;
    const { lastAskedAt } = serverRequests;
    return (
      lastAskedAt !== undefined &&
      requests.inState('sent').some((request) => isWork(request) && request.arrivedAt <= lastAskedAt)
    );
  }

  private hung(connection: ServerConnection): void {
    const { requests, session, supervisor, failed } = this.parts;
    const opening = session.handshake ? 'initialize' : 'server/discover';
    const ours = isUp(supervisor.status) || connection.asking === 0 ? connection.checks.openMethods : [opening];
    const unanswered = [...new Set([...requests.inState('sent').map(({ message }) => message.method), ...ours])];
    failed({ hang: true, unanswered, ...connection.upstream.output() });
  }
}
