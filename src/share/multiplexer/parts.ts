import type { Clock } from '../../core/clock.ts';
import type { Message } from '../../protocol/message.ts';
import { CallRouter } from '../call-router.ts';
import { type AskedMethods, Asks } from './asks.ts';
import { Callers } from './callers.ts';
import { Handshake } from './handshake.ts';
import { LogLevels } from './log-levels.ts';
import type { Member, SharedCall } from './member.ts';
import { Roots } from './roots.ts';
import { Subscriptions } from './subscriptions.ts';
import { Tasks } from './tasks.ts';

/** The server, as the multiplexer needs it. */
export interface ServerPort {
  /** Clients with other roots are in another project, even if the server never asks for them. */
  readonly partsByRoots: boolean;
  readonly asked: AskedMethods;
  send(message: Message): void;
  /** Whether this request may be written now. */
  takes(request: Message): boolean;
  /** A request has been answered, and `response` has the id that `request` has. */
  answered(request: Message, response: Message): void;
  /** Real work has been cancelled, and may run on. */
  cancelled(): void;
  /** Takes a message that no client may have, as it may be the doing of another. */
  withheld(message: Message): void;
}

/** What the two directions of a multiplexer share. */
export class MultiplexerParts {
  readonly members = new Set<Member>();
  readonly router = new CallRouter<SharedCall>();
  readonly handshake = new Handshake();
  readonly subscriptions = new Subscriptions();
  readonly levels = new LogLevels(this.members);
  readonly tasks = new Tasks();
  readonly callers = new Callers();
  readonly roots: Roots;
  readonly asks: Asks;
  /** Servers keep to the era of their first request. `server/discover` alone decides nothing. */
  era: 'handshake' | 'stateless' | undefined;
  /** The server's answer to `server/discover`, where that was a refusal. */
  refusedDiscovery: Message | undefined;

  constructor(
    readonly server: ServerPort,
    readonly clock: Clock,
  ) {
    const { members, handshake } = this;
    this.roots = new Roots(clock, members);
    this.asks = new Asks({
      callers: this.callers,
      handshake,
      members,
      asked: server.asked,
      refused: (request, refusal) => {
        if (request.method === 'roots/list') this.roots.serverRefused(refusal);
        server.send(refusal);
      },
      unprompted: (request) => this.findRoots(request),
      delivered: (request, member) => {
        if (request.method === 'roots/list') this.roots.serverAsked(member);
        this.tasks.note(request, member);
      },
    });
  }

  private findRoots(request: Message): void {
    const source = this.roots.sourceFor(request, this.callers.pastCallers());
    if ('port' in source) this.asks.deliver(request, source);
    else {
      this.roots.serverRefused(source);
      this.server.send(source);
    }
  }
}
