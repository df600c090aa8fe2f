import { messageOf } from '../../core/errors.ts';
import { MAX_QUEUED_REQUESTS } from '../../core/limits.ts';
import { envelopeOf } from '../../protocol/envelope.ts';
import { refusal } from '../../protocol/fallback-results.ts';
import { errorResponse, INVALID_REQUEST, idAt, LIMIT_EXCEEDED, type Message, NO_ID } from '../../protocol/message.ts';
import { isRealRequest, toolNameOf } from '../../protocol/methods.ts';
import type { FallbackResponder } from './fallback-responder.ts';
import { progress } from './notifications.ts';
import type { Uses } from './parts.ts';
import { isWork, type PendingRequest } from './request-table.ts';
import type { ServerWriter } from './server-writer.ts';

/** Our own progress rises in steps so small that the server's starts above it. */
const PROGRESS_STEP = 1e-6;

interface ClientRouterParts
  extends Uses<
    'state' | 'supervisor' | 'requests' | 'serverRequests' | 'session' | 'lists' | 'writer',
    'name' | 'clock' | 'redactor' | 'prepare' | 'tools'
  > {
  serverWriter: ServerWriter;
  fallback: FallbackResponder;
}

/** Sorts what the client sends: into the queue, straight to the server, or back with an answer. */
export class ClientRouter {
  constructor(private readonly parts: ClientRouterParts) {}

  accept(message: Message): void {
    if (message.kind === 'request') this.request(message);
    else if (message.kind === 'response') this.overtake(this.parts.serverRequests.toServer(message));
    else if (message.method === 'notifications/cancelled') this.cancellation(message);
    else this.notification(message);
  }

  private request(message: Message): void {
    const { requests, session, lists, writer, serverWriter, fallback, supervisor, options } = this.parts;
    if (requests.find(message.id)) {
      writer.tell(errorResponse(message.id, INVALID_REQUEST, 'A request with this id is still open.'));
      return;
    }
    if (requests.unsent >= MAX_QUEUED_REQUESTS) serverWriter.pump();
    if (requests.unsent >= MAX_QUEUED_REQUESTS) {
      const text = `${MAX_QUEUED_REQUESTS} requests are waiting for "${options.name}", which is mcp-manager's limit. This one did not run.`;
      writer.tell(errorResponse(message.id, LIMIT_EXCEEDED, text));
      return;
    }
    session.asked(message);
    const request = requests.admit(message, options.clock.now());
    const tool = toolNameOf(message);
    const objection = tool === undefined ? undefined : lists.objectionTo(tool);
    if (objection !== undefined) writer.answer(request, refusal(message, objection));
    else if (options.tools.off) fallback.answerWhileOff(request, options.tools.off);
    else if (isRealRequest(message.method)) this.prepare(request);
    else if (supervisor.status.state !== 'idle' || !fallback.answerWhileIdle(request)) serverWriter.enqueue(request);
  }

  private prepare(request: PendingRequest): void {
    const { writer, serverWriter, options } = this.parts;
    const whileHeld = (action: () => void): void => {
      if (request.state !== 'held') return;
      action();
      serverWriter.flush();
    };
    const report = (text: string): void =>
      whileHeld(() => {
        if (request.progressToken === NO_ID) return;
        request.progress = Math.max(request.progress, 0) + PROGRESS_STEP;
        request.progressFloor = request.progress;
        writer.tell(progress(request, request.progress, options.redactor.text(text)));
      });
    const refuse = (error: unknown): void => {
      const text = `[mcp-manager] This request did not run. ${options.redactor.text(messageOf(error))}`;
      writer.answer(request, refusal(request.message, text));
    };

    const preparing = options.prepare(request.message, report);
    if (!preparing) serverWriter.enqueue(request);
    preparing?.then(
      () => whileHeld(() => serverWriter.enqueue(request)),
      (error) => whileHeld(() => refuse(error)),
    );
  }

  private notification(message: Message): void {
    const { requests, session, options, state, supervisor, serverWriter } = this.parts;
    const { status } = supervisor;
    if (message.method === 'notifications/initialized') session.initialized = message;
    if (message.kind === 'invalid') requests.allowAnswerTo(envelopeOf({ head: message.bytes.toString(), tail: '' }).id);
    // A server that starts later gets the first in the replay, and asks for the roots afresh.
    const isNoNews = message === session.initialized || message.method === 'notifications/roots/list_changed';
    const isComing = status.state === 'starting' || state.connection !== undefined;
    const staysDown = status.state === 'failed' || state.isOff;
    if (!isComing && (isNoNews || message.kind === 'invalid' || staysDown)) return;
    serverWriter.enqueue(requests.admit(message, options.clock.now()));
  }

  private cancellation(message: Message): void {
    const { requests, state, serverWriter } = this.parts;
    serverWriter.pump();
    const id = idAt(message, 'params', 'requestId');
    const request = requests.find(id);
    if (request?.message.method === 'initialize') return;
    const { connection } = state;
    const serverMayHaveIt = request ? request.state === 'sent' : connection?.isOpen && !connection.owns(id);
    const wasAtWork = request?.state === 'sent' && isWork(request);
    if (request) requests.cancel(request);
    if (serverMayHaveIt) this.overtake(message);
    if (!connection || !wasAtWork) return;
    connection.holdsCancelled = true;
    connection.health.checkIfNear();
  }

  /** Answers and cancellations pass whatever is held, as that may be waiting on them. */
  private overtake(message: Message | undefined): void {
    this.parts.serverWriter.pump();
    if (message) this.parts.state.connection?.upstream.send([message]);
  }
}
