import { type JsonObject, valueAt } from '../../core/json.ts';
import { emptyList } from '../../protocol/fallback-results.ts';
import { type CallBody, METHOD_NOT_FOUND, type Message, withSource } from '../../protocol/message.ts';
import { listKindOf, TOOLS_LIST, toolNameOf } from '../../protocol/methods.ts';
import { itemsOf } from '../lists/listing.ts';
import type { Lists } from '../lists/lists.ts';
import type { RelayOptions } from '../ports.ts';
import type { Session } from '../session.ts';
import { Notices } from './notices.ts';
import { promisingListChanges } from './notifications.ts';
import type { PendingRequest, RequestTable } from './request-table.ts';
import type { ServerFailure } from './server-failure.ts';

/** The one way to the client. Whoever gives an answer, the server or we, it is closed and noted here. */
export class ClientWriter {
  readonly notices = new Notices();
  private outgoing: Message[] = [];

  constructor(
    private readonly options: Pick<RelayOptions, 'client' | 'clock' | 'recorder'>,
    private readonly requests: RequestTable,
    private readonly session: Session,
    private readonly lists: Lists,
  ) {}

  tell(message: Message): void {
    this.outgoing.push(message);
  }

  tellAll(messages: readonly Message[]): void {
    for (const message of messages) this.tell(message);
  }

  /** `failure` is why we answer in the server's place, where it has failed. */
  answer(request: PendingRequest, response: Message, failure?: ServerFailure): void {
    const { message } = request;
    const refused = failure !== undefined || request.state !== 'sent';
    this.requests.move(request, 'closed');
    this.session.answered(message, response);
    const tool = toolNameOf(message);
    if (tool === undefined) {
      this.outgoing.push(this.adjusted(message, response));
      return;
    }
    this.outgoing.push(
      refused || this.notices.isEmpty ? response : this.notices.addTo(response, this.definitionOf(tool)),
    );
    const ok = !('error' in response.body) && (response.body as CallBody).result?.isError !== true;
    const ms = this.options.clock.now() - request.arrivedAt;
    this.options.recorder.call({ tool, ms, ok, request: message, response, refused, diagnosis: failure?.diagnosis });
  }

  /** Answers with a response that was given to another request. */
  answerAgain(request: PendingRequest, earlier: Message): void {
    this.answer(request, withSource(earlier, ['id'], request.message.id));
  }

  flush(): void {
    const { outgoing } = this;
    if (outgoing.length === 0) return;
    this.outgoing = [];
    this.options.client.send(outgoing);
  }

  private definitionOf(tool: string): JsonObject | undefined {
    const list = this.lists.lastKnown(TOOLS_LIST);
    return list && itemsOf(list, TOOLS_LIST).find(({ name }) => name === tool);
  }

  private adjusted(request: Message, response: Message): Message {
    if (request.method === 'initialize') return promisingListChanges(response);
    const kind = listKindOf(request.method);
    if (!kind) return response;
    // We offered every kind of list on behalf of a server that turns out not to have this one.
    const offeredInVain = this.session.improvised && valueAt(response.body, 'error', 'code') === METHOD_NOT_FOUND;
    return offeredInVain ? emptyList(request, kind) : this.lists.filter(kind, response);
  }
}
