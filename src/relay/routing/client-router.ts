import { messageOf } from '../../core/errors.ts';
import { MAX_QUEUED_REQUESTS } from '../../core/limits.ts';
import { envelopeOf } from '../../protocol/envelope.ts';
import { refusal } from '../../protocol/fallback-results.ts';
import { errorResponse, idAt, LIMIT_EXCEEDED, type Message, NO_ID } from '../../protocol/message.ts';
import { isRealRequest, toolNameOf } from '../../protocol/methods.ts';
import { progress } from './notifications.ts';
import type { Relay } from './relay.ts';
import { type Entry, isWork } from './request-table.ts';

const INVALID_REQUEST = -32600;
/** Our own progress rises in steps so small that the server's starts above it. */
const PROGRESS_STEP = 1e-6;

/** Sorts what the client sends: into the queue, straight to the server, or back with an answer. */
export class Intake {
  constructor(private readonly relay: Relay) {}

  accept(message: Message): void {
    if (message.kind === 'request') this.request(message);
    else if (message.kind === 'response') this.overtake(this.relay.serverRequests.toServer(message));
    else if (message.method === 'notifications/cancelled') this.cancellation(message);
    else this.notification(message);
  }

  private request(message: Message): void {
    const { traffic, session, lists, desk, deputy, options } = this.relay;
    if (traffic.find(message.id)) {
      desk.tell(errorResponse(message.id, INVALID_REQUEST, 'A request with this id is still open.'));
      return;
    }
    if (traffic.unsent >= MAX_QUEUED_REQUESTS) this.relay.pump();
    if (traffic.unsent >= MAX_QUEUED_REQUESTS) {
      const text = `${MAX_QUEUED_REQUESTS} requests are waiting for "${options.name}", which is mcp-manager's limit. This one did not run.`;
      desk.tell(errorResponse(message.id, LIMIT_EXCEEDED, text));
      return;
    }
    session.asked(message);
    const entry = traffic.admit(message, options.clock.now());
    const tool = toolNameOf(message);
    const objection = tool === undefined ? undefined : lists.objectionTo(tool);
    if (objection !== undefined) desk.answer(entry, refusal(message, objection));
    else if (isRealRequest(message.method)) this.prepare(entry);
    else if (this.relay.status.state !== 'idle' || !deputy.answerWhileIdle(entry)) this.relay.enqueue(entry);
  }

  private prepare(entry: Entry): void {
    const { desk, options } = this.relay;
    const whileHeld = (action: () => void): void => {
      if (entry.place !== 'held') return;
      action();
      this.relay.flush();
    };
    const report = (text: string): void =>
      whileHeld(() => {
        if (entry.progressToken === NO_ID) return;
        entry.progress = Math.max(entry.progress, 0) + PROGRESS_STEP;
        entry.progressFloor = entry.progress;
        desk.tell(progress(entry, entry.progress, options.redactor.text(text)));
      });
    const refuse = (error: unknown): void => {
      const text = `[mcp-manager] This request did not run. ${options.redactor.text(messageOf(error))}`;
      desk.answer(entry, refusal(entry.message, text));
    };

    const preparing = options.prepare(entry.message, report);
    if (!preparing) this.relay.enqueue(entry);
    preparing?.then(
      () => whileHeld(() => this.relay.enqueue(entry)),
      (error) => whileHeld(() => refuse(error)),
    );
  }

  private notification(message: Message): void {
    const { traffic, session, options, status } = this.relay;
    if (message.method === 'notifications/initialized') session.initialized = message;
    if (message.kind === 'invalid') traffic.allowAnswerTo(envelopeOf({ head: message.bytes.toString(), tail: '' }).id);
    // A server that starts later gets the first in the replay, and asks for the roots afresh.
    const isNoNews = message === session.initialized || message.method === 'notifications/roots/list_changed';
    const isComing = status.state === 'starting' || this.relay.link !== undefined;
    if (!isComing && (isNoNews || message.kind === 'invalid' || status.state === 'failed')) return;
    this.relay.enqueue(traffic.admit(message, options.clock.now()));
  }

  private cancellation(message: Message): void {
    const { traffic } = this.relay;
    this.relay.pump();
    const id = idAt(message, 'params', 'requestId');
    const entry = traffic.find(id);
    if (entry?.message.method === 'initialize') return;
    const serverMayHaveIt = entry ? entry.place === 'sent' : this.relay.link?.isOpen && !this.relay.link.owns(id);
    const { link } = this.relay;
    const wasAtWork = entry?.place === 'sent' && isWork(entry);
    if (entry) traffic.cancel(entry);
    if (serverMayHaveIt) this.overtake(message);
    if (!link || !wasAtWork) return;
    link.holdsCancelled = true;
    link.health.checkIfNear();
  }

  /** Answers and cancellations pass whatever is held, as that may be waiting on them. */
  private overtake(message: Message | undefined): void {
    this.relay.pump();
    if (message) this.relay.link?.upstream.send([message]);
  }
}
