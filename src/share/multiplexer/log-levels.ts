import { stringAt } from '../../core/json.ts';
import type { Message } from '../../protocol/message.ts';
import { LOG_LEVELS } from '../../protocol/methods.ts';
import type { Member } from './member.ts';

/** What a member that has set no level gets, once another has set one. */
const DEFAULT_RANK = LOG_LEVELS.indexOf('info');

const rankOf = ({ body }: Message): number => LOG_LEVELS.indexOf(stringAt(body, 'params', 'level') ?? '');

/** The server logs at the lowest level that any member wants, and each member gets what its own level lets through. */
export class LogLevels {
  private readonly ranks = new WeakMap<Member, number>();
  private serversRank: number | undefined;

  constructor(private readonly members: ReadonlySet<Member>) {}

  /** The level to ask of the server in place of the one in the request. Undefined for one that is no level. */
  set(member: Member, request: Message): string | undefined {
    if (rankOf(request) === -1) return undefined;
    this.ranks.set(member, rankOf(request));
    this.serversRank = this.lowest();
    return LOG_LEVELS[this.serversRank];
  }

  /** The level that the server must be given, now that members have come or gone. */
  correction(): string | undefined {
    if (this.serversRank === undefined || this.members.size === 0 || this.serversRank === this.lowest())
      return undefined;
    this.serversRank = this.lowest();
    return LOG_LEVELS[this.serversRank];
  }

  /** What the server sends despite its level is passed on, as it would be without us. */
  admits(member: Member, log: Message): boolean {
    const own = this.ranks.get(member) ?? DEFAULT_RANK;
    return this.serversRank === undefined || own <= this.serversRank || rankOf(log) >= own;
  }

  private lowest(): number {
    return Math.min(...[...this.members].map((member) => this.ranks.get(member) ?? DEFAULT_RANK));
  }
}
