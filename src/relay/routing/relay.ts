import { Supervisor } from '../../../supervisor/supervisor.ts';
import { isUp, type Status } from '../../../supervisor/transition.ts';
import type { CancelTimer } from '../../core/clock.ts';
import { refusal } from '../../protocol/fallback-results.ts';
import type { Message } from '../../protocol/message.ts';
import { isOpening, isRealRequest, type ListCapability, toolNameOf } from '../../protocol/methods.ts';
import { Lists } from '../lists/lists.ts';
import type { RelayOptions } from '../ports.ts';
import { Session } from '../session.ts';
import { Intake } from './client-router.ts';
import { Desk } from './client-writer.ts';
import { Deputy } from './fallback-responder.ts';
import { Journal } from './journal.ts';
import { Lifecycle } from './lifecycle.ts';
import { listChanged } from './notifications.ts';
import { type Entry, isWork, Traffic } from './request-table.ts';
import type { Link } from './server-connection.ts';
import { ServerRequests } from './server-requests.ts';
import { Returns } from './server-router.ts';
import { Throttle } from './throttle.ts';

const REVIEW_EVERY_MS = 100;

/** One client's connection to one supervised server. It joins the parts, and moves the queue to the server. */
export class Relay {
  readonly traffic = new Traffic();
  readonly session = new Session();
  readonly serverRequests = new ServerRequests();
  readonly lifecycle = new Lifecycle(this);
  readonly journal: Journal;
  readonly lists: Lists;
  readonly desk: Desk;
  readonly deputy: Deputy;
  readonly supervisor: Supervisor;
  link: Link | undefined;
  clientIsBehind = false;
  /** The client has closed its end or sent a signal. */
  isLeaving = false;
  private readonly intake = new Intake(this);
  private readonly returns = new Returns(this);
  private readonly throttle = new Throttle(this);
  private cancelReview: CancelTimer | undefined;

  constructor(readonly options: RelayOptions) {
    const { traffic, session, lifecycle } = this;
    const { clock, cache, connect, random } = options;
    const journal = new Journal(options);
    const changed = (capability: ListCapability): void => this.announce(capability);
    const lists = new Lists({ session, clock, cache, policy: options.tools, changed, refreshed: () => this.flush() });
    const desk = new Desk(options, traffic, session, lists);
    this.journal = journal;
    this.lists = lists;
    this.desk = desk;
    this.deputy = new Deputy({
      options,
      traffic,
      session,
      lists,
      desk,
      status: () => this.status,
      absence: () => lifecycle.absence(),
      hasFailed: () => lifecycle.lastLoss?.diagnosis !== undefined,
    });
    this.supervisor = new Supervisor({
      connect,
      clock,
      random,
      policy: () => options.policy().restart,
      launched: (upstream) => lifecycle.launched(upstream),
      changed: (status, previous, input) => {
        journal.changed(status, previous, input);
        lifecycle.watchDefinition(status);
      },
      listener: {
        messages: (messages) => this.fromServer(messages),
        stray: (line) => journal.stray(line),
        stderr: (chunk) => this.serverLogged(chunk),
        drained: () => {
          this.throttle.serverRead();
          this.flush();
        },
        requestFailed: (id, symptom, unprocessed) => lifecycle.requestFailed(id, symptom, unprocessed),
        ended: (symptom, unprocessed) => lifecycle.lose(symptom, unprocessed),
      },
    });
  }

  get status(): Status {
    return this.supervisor.status;
  }

  fromClient(messages: readonly Message[]): void {
    for (const message of messages) this.intake.accept(message);
    this.flush();
  }

  fromServer(messages: readonly Message[]): void {
    const { link } = this;
    if (!link) return;
    if (messages.some(({ kind }) => kind === 'response')) {
      link.health.replied();
      if (this.status.state === 'degraded') this.supervisor.dispatch({ type: 'responsive' });
    } else link.health.worked();
    for (const message of messages) this.returns.accept(message, link);
    this.flush();
    this.journal.heard();
  }

  /** While the client does not read, neither do we from the server. */
  setClientBehind(behind: boolean): void {
    this.clientIsBehind = behind;
    if (behind) this.link?.upstream.pause();
    else this.link?.upstream.resume();
  }

  announce(capability: ListCapability): void {
    this.desk.tellAll(listChanged(capability, this.session, this.traffic.listens()));
    this.desk.flush();
  }

  /** Queues a message for the server, and has that started if need be. */
  enqueue(entry: Entry): void {
    this.traffic.move(entry, 'waiting');
    if (this.link?.isOpen && isUp(this.status)) return;
    entry.waitingSince = this.options.clock.now();
    if (this.lifecycle.isWorthStartingFor(entry.message)) this.supervisor.dispatch({ type: 'demand' });
    if (this.deputy.isOverdue(entry)) this.answerInstead(entry);
    this.scheduleReview();
  }

  flush(): void {
    this.pump();
    this.desk.flush();
    if (this.throttle.update() === 'holding') this.scheduleReview();
  }

  /** Writes as much of the queue as may go now, in one piece. */
  pump(): void {
    const { link, traffic } = this;
    if (traffic.waiting.size === 0 || !link?.isOpen || link.upstream.congested) return;
    const going: Entry[] = [];
    for (const entry of traffic.waiting) {
      if (this.mustWait(entry, link)) break;
      if (this.board(entry, link)) going.push(entry);
      // The next entry may have us ask the server something, which must not pass the end of the handshake.
      if (entry.message === this.session.initialized && !this.write(going.splice(0), link)) return;
    }
    this.write(going, link);
    if (this.traffic.working > 0) link.updateStopPolicy();
  }

  /** Answers whatever has waited too long for a server. */
  reviewWaiting(): void {
    const { traffic, deputy, link } = this;
    if (!(link?.isOpen && isUp(this.status))) {
      const openings = traffic.inPlace('sent').filter(({ message }) => isOpening(message.method));
      for (const entry of [...openings, ...traffic.waiting]) if (deputy.isOverdue(entry)) this.answerInstead(entry);
      if (traffic.waiting.size + traffic.sent > 0) this.scheduleReview();
    }
    this.flush();
  }

  /** A server that we have greeted the client for must still get that greeting itself. */
  private answerInstead(entry: Entry): void {
    const { link, session } = this;
    const isWithServer = entry.place === 'sent';
    if (isWithServer) this.traffic.preempted = entry.message.id;
    this.deputy.answerInstead(entry);
    if (!link || entry.message !== session.handshake) return;
    if (isWithServer) void this.lifecycle.catchUp(link, link.adopt(entry.message.id));
    else if (link.isOpen) void this.lifecycle.catchUp(link);
  }

  private write(entries: readonly Entry[], link: Link): boolean {
    if (entries.length === 0 || link.upstream.send(entries.map(({ message }) => message))) return true;
    link.isOpen = false;
    this.traffic.requeue(entries, this.options.clock.now());
    return false;
  }

  private scheduleReview(): void {
    this.cancelReview ??= this.options.clock.after(REVIEW_EVERY_MS, () => {
      this.cancelReview = undefined;
      this.reviewWaiting();
    });
  }

  private mustWait(entry: Entry, link: Link): boolean {
    const { message } = entry;
    if (link.greeting) return true;
    if (message.kind !== 'request' || isOpening(message.method)) return false;
    if (link.owns(message.id)) return true;
    if (message.method === 'tools/call' && this.lists.holdsCalls(link)) return true;
    return link.holdsRequests && this.traffic.working === 0 && isWork(entry) && !this.isLeaving;
  }

  /** Moves an entry out of the queue. False if it is not to be written after all. */
  private board(entry: Entry, link: Link): boolean {
    const { message } = entry;
    if (message.kind !== 'request') {
      this.traffic.move(entry, 'closed');
      if (message !== this.session.initialized) return true;
      const wasReplayed = link.initialized;
      link.initialized = true;
      return !wasReplayed;
    }
    const tool = toolNameOf(message);
    const objection = tool === undefined ? undefined : this.lists.lastObjectionTo(tool, entry.arrivedAt);
    if (objection !== undefined) {
      this.desk.answer(entry, refusal(message, objection));
      return false;
    }
    this.traffic.move(entry, 'sent');
    if (message.method === 'initialize') link.greeting = true;
    link.pristine &&= !isRealRequest(message.method);
    return true;
  }

  private serverLogged(chunk: Buffer): void {
    this.link?.health.worked();
    this.options.client.log(chunk);
    this.options.recorder.stderr(chunk);
  }
}
