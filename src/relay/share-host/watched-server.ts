import type { InHand } from '../../../supervisor/health.ts';
import type { ServerLocation } from '../../../supervisor/health-monitor.ts';
import { Supervisor } from '../../../supervisor/supervisor.ts';
import { isUp, type SupervisorStatus } from '../../../supervisor/transition.ts';
import { DEFAULT_SETTINGS } from '../../config/settings.ts';
import type { Clock } from '../../core/clock.ts';
import type { Symptom } from '../../core/diagnosis.ts';
import type { HealthPolicy } from '../../core/settings.ts';
import type { Message } from '../../protocol/message.ts';
import { isOpening, isRealRequest, isWorkMethod } from '../../protocol/methods.ts';
import type { Connect, Ending, Upstream } from '../../protocol/upstream.ts';
import type { AskedMethods } from '../../share/multiplexer/asks.ts';
import { Multiplexer } from '../../share/multiplexer/multiplexer.ts';
import type { ServerPort } from '../../share/multiplexer/parts.ts';
import { withheldText } from '../../share/withheld.ts';
import type { FatalChecks } from '../ports.ts';
import { ServerConnection } from '../routing/server-connection.ts';
import { Session } from '../session.ts';

export interface WatchedServerOptions {
  connect: Connect;
  clock: Clock;
  health: HealthPolicy;
  stopDetached: boolean;
  partsByRoots: boolean;
  location: ServerLocation;
  fatalChecks: FatalChecks;
  asked: AskedMethods;
}

export interface WatchedServerListener {
  launched(): void;
  /** There may be something to pass on. */
  stirred(): void;
  stderr(chunk: Buffer): void;
  output(kind: 'stray' | 'withheld', text: string): void;
  answering(isAnswering: boolean): void;
  /** It has ended, or hangs. */
  failed(symptom: Ending): void;
}

/** The one life of a shared server, checked as a relay checks its own. Starting it again is left to the relays. */
export class WatchedServer implements ServerPort {
  readonly multiplexer: Multiplexer;
  readonly supervisor: Supervisor;
  connection: ServerConnection | undefined;
  latencyMs: number | null = null;
  seenAt: number | undefined;
  private readonly session = new Session();
  private outgoing: Message[] = [];
  private isWorkingNow = false;
  private owesCheck = false;

  constructor(
    readonly options: WatchedServerOptions,
    private readonly listener: WatchedServerListener,
  ) {
    const { connect, clock } = options;
    this.multiplexer = new Multiplexer(this, clock, listener.stirred);
    this.supervisor = new Supervisor({
      connect,
      clock,
      random: () => 0,
      policy: () => DEFAULT_SETTINGS.restart,
      launched: (upstream) => this.launched(upstream),
      changed: (status, previous) => isUp(status) && isUp(previous) && listener.answering(status.state === 'connected'),
      listener: {
        messages: (messages) => this.receive(messages),
        stray: (line) => listener.output('stray', line),
        stderr: (chunk) => {
          this.connection?.health.worked();
          listener.stderr(chunk);
        },
        drained: listener.stirred,
        requestFailed: () => {},
        ended: (symptom) => this.ended(symptom),
      },
    });
  }

  get status(): SupervisorStatus {
    return this.supervisor.status;
  }

  get partsByRoots(): boolean {
    return this.options.partsByRoots;
  }

  get asked(): AskedMethods {
    return this.options.asked;
  }

  /** A real request may have changed its state. */
  get isUsed(): boolean {
    return this.connection?.pristine === false;
  }

  takes({ method }: Message): boolean {
    const { connection } = this;
    if (!connection?.isOpen || connection.upstream.congested) return false;
    return !connection.holdsRequests || this.isWorkingNow || !isWorkMethod(method) || isOpening(method);
  }

  send(message: Message): void {
    const { connection } = this;
    if (!connection) return;
    this.outgoing.push(message);
    if (message.method === 'notifications/initialized') connection.initialized = true;
    if (message.kind !== 'request') return;
    this.session.asked(message);
    connection.pristine &&= !isRealRequest(message.method);
  }

  answered(request: Message, response: Message): void {
    const { connection } = this;
    const opening = isOpening(request.method);
    if (opening) this.session.answered(request, response);
    if (!connection) return;
    if (!isRealRequest(request.method)) connection.checks.answered(request.method);
    connection.hasWarmedUp ||= !opening;
    if (!opening || 'result' in response.body) this.supervisor.dispatch({ type: 'ready' });
  }

  cancelled(): void {
    this.owesCheck = true;
    if (this.connection) this.connection.holdsCancelled = true;
  }

  withheld(message: Message): void {
    this.listener.output('withheld', withheldText(message));
  }

  /** Writes all that may go now. Returns the messages that did not reach a server which is about to be found dead. */
  flush(): Message[] {
    const { connection, multiplexer } = this;
    this.isWorkingNow = multiplexer.isWorking;
    multiplexer.flush();
    const { outgoing } = this;
    if (!connection?.isOpen) return [];
    this.outgoing = [];
    connection.isOpen = outgoing.length === 0 || connection.upstream.send(outgoing);
    if (this.isAwaited()) connection.health.watchClosely();
    if (multiplexer.isWorking) connection.updateStopPolicy();
    if (this.owesCheck && connection.isOpen) this.checkAfterCancel(connection);
    return connection.isOpen ? [] : outgoing;
  }

  /** Resolves when nothing of it is left. With `last`, it gets the time that a relay gives its own at the end. */
  async stop(manner: 'graceful' | 'urgent' | 'last'): Promise<void> {
    const { connection, supervisor, multiplexer } = this;
    multiplexer.close();
    connection?.updateStopPolicy();
    connection?.close();
    const process = manner === 'last' ? connection?.upstream.process : undefined;
    void process?.endInput();
    void process?.finish(connection?.graceMs ?? 0);
    if (manner === 'urgent') void connection?.upstream.stop(manner);
    supervisor.dispatch({ type: 'stop' });
    await supervisor.settled;
  }

  /** A client often cancels because the server hangs. */
  private checkAfterCancel({ health }: ServerConnection): void {
    if (health.hasOpenCheck) return;
    this.owesCheck = false;
    health.check();
  }

  private launched(upstream: Upstream): void {
    const { health: policy, ...options } = this.options;
    const { multiplexer, session } = this;
    this.connection = new ServerConnection({
      ...options,
      upstream,
      session,
      policy,
      isClientsId: (id) => multiplexer.owns(id),
      measured: (latencyMs) => {
        this.latencyMs = Math.round(latencyMs * 100) / 100;
      },
      hasClientsWork: () => multiplexer.isWorking,
      inHand: () => this.inHand(),
      isAwaited: () => this.isAwaited(),
      slow: () => this.supervisor.dispatch({ type: 'slow' }),
      hung: () => this.hung(),
    });
    this.connection.isOpen = true;
    this.connection.updateStopPolicy();
    this.listener.launched();
  }

  private receive(messages: readonly Message[]): void {
    const { connection, multiplexer } = this;
    if (!connection) return;
    this.seenAt = Date.now();
    const isReply = ({ kind, method }: Message): boolean => kind === 'response' || method.endsWith('/acknowledged');
    if (messages.some(isReply)) {
      connection.health.replied();
      this.supervisor.dispatch({ type: 'responsive' });
    } else connection.health.worked();
    for (const message of messages) {
      const isOnCheck = message.method === 'notifications/message' && connection.checks.isSubjectOf(message);
      if (message.kind === 'response' ? connection.take(message) : isOnCheck && !multiplexer.isWorking) continue;
      if (message.method.endsWith('/acknowledged')) this.supervisor.dispatch({ type: 'ready' });
      multiplexer.fromServer(message);
    }
    this.listener.stirred();
  }

  private isAwaited(): boolean {
    const { multiplexer } = this;
    if (multiplexer.isWorking || multiplexer.hasQueuedWork) return true;
    return !isUp(this.status) && multiplexer.unanswered.length > 0;
  }

  private inHand(): InHand | 'excused' {
    const { connection, multiplexer } = this;
    if (!connection || multiplexer.awaitsClient) return 'excused';
    if (!isUp(this.status)) return multiplexer.unanswered.length > 0 ? 'start' : 'excused';
    if (multiplexer.isWorking) return 'call';
    return connection.holdsCancelled || !connection.hasWarmedUp ? 'unseen' : 'nothing';
  }

  private hung(): void {
    const { connection, multiplexer } = this;
    const methods = [...multiplexer.unanswered.map(({ method }) => method), ...(connection?.checks.openMethods ?? [])];
    this.listener.failed({ hang: true, unanswered: [...new Set(methods)], ...connection?.upstream.output() });
  }

  private ended(symptom: Symptom): void {
    const method = this.multiplexer.isWorking ? undefined : this.connection?.checks.killer(symptom);
    if (method !== undefined) this.options.fatalChecks.add(method);
    const happened = `died of a health check (${method}), and will not be checked that way again`;
    this.listener.failed(method === undefined ? symptom : { departure: { happened, hadState: this.isUsed } });
  }
}
