import type { Clock } from '../../core/clock.ts';
import { listAt, stringAt } from '../../core/json.ts';
import { errorResponse, METHOD_NOT_FOUND, type Message, request, withSource } from '../../protocol/message.ts';
import { declares } from './handshake.ts';
import type { Member } from './member.ts';

/** A client that has not named its roots by then is taken to have none, as a server would take it. */
const ANSWER_WAIT_MS = 2000;
const NONE = '[]';

const rootsIn = (answer: Message): string =>
  JSON.stringify(listAt(answer.body, 'result', 'roots').map((root) => stringAt(root, 'uri')));

/**
 * A server that has asked for roots may keep them, and apply them to every call. From then on its process serves only
 * the clients that have those same roots.
 */
export class Roots {
  /** The answer that the server was given. */
  private told: Message | undefined;
  /** The member that the server is asking, while it has no answer. */
  private first: { member: Member; until: number } | undefined;
  /** Each member's roots, or until when its answer is awaited. */
  private readonly known = new WeakMap<Member, string | number>();
  private readonly ownRequests = new WeakMap<Member, Message>();
  private hasHadRoots = false;
  private count = 0;
  private ofProject: string | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly members: ReadonlySet<Member>,
  ) {}

  /** Whether the server has a member's roots. A number is how long it may take to know. */
  fit(member: Member): boolean | number {
    const { told, first } = this;
    if (!told && (!first || first.member === member)) return true;
    // Its answer may yet come, and would then hold for the others' calls too.
    if (!told) return first && this.clock.now() < first.until ? first.until : this.isWithout(member);
    const roots = this.rootsOf(member);
    return typeof roots === 'number' ? roots : roots === rootsIn(told);
  }

  /** As `fit`, for a process that serves one project, which only its clients' roots can name. */
  fitProject(member: Member): boolean | number {
    const roots = this.rootsOf(member);
    if (typeof roots === 'number') return roots;
    this.ofProject ??= roots;
    return roots === this.ofProject;
  }

  /** Whether the server can know of no other roots than a member's. */
  isKnownToFit(member: Member): boolean {
    if (!this.hasHadRoots) return true;
    return this.told ? this.known.get(member) === rootsIn(this.told) : this.first?.member === member;
  }

  /** Who is to answer a request that no running call is behind, or else the answer itself. It may be for `callers`. */
  sourceFor(asked: Message, callers: readonly Member[]): Member | Message {
    const { told, members } = this;
    if (told && members.size > 1) return withSource(told, ['id'], asked.id);
    const able = [...members].filter(({ isOpen }) => isOpen);
    const caller = callers.find(({ isGone }) => !isGone);
    const member = caller ?? able.find(({ hello }) => declares(hello, asked.method)) ?? able[0];
    return member ?? errorResponse(asked.id, METHOD_NOT_FOUND, 'No client is connected.');
  }

  serverAsked(member: Member): void {
    if (!this.told) this.first = { member, until: this.clock.now() + ANSWER_WAIT_MS };
  }

  /** A server that has no roots yet goes on without any. */
  serverRefused(refusal: Message): void {
    if (!this.hasHadRoots) this.told = refusal;
  }

  /** What the server may be given of a member's answer. Other roots would hold for everybody's calls. */
  vetted(answer: Message, member: Member): Message {
    const { told } = this;
    this.known.set(member, rootsIn(answer));
    if (told && this.members.size > 1 && rootsIn(answer) !== rootsIn(told))
      return errorResponse(answer.id, METHOD_NOT_FOUND, 'The roots have changed. The next call will have them.');
    this.told = answer;
    this.first = undefined;
    this.hasHadRoots = true;
    return answer;
  }

  /** Whether this was a member's answer to our own request. */
  take(member: Member, answer: Message): boolean {
    if (this.ownRequests.get(member)?.id !== answer.id) return false;
    this.ownRequests.delete(member);
    this.known.set(member, rootsIn(answer));
    return true;
  }

  /** Whether the server is to hear of it. It may only while it has no other client. */
  changed(member: Member): boolean {
    this.known.delete(member);
    this.ownRequests.delete(member);
    const isAlone = this.members.size === 1;
    if (isAlone && this.told) {
      this.told = undefined;
      this.serverAsked(member);
    }
    return isAlone;
  }

  private isWithout(member: Member): boolean | number {
    const roots = this.rootsOf(member);
    return typeof roots === 'number' ? roots : roots === NONE && !this.hasHadRoots;
  }

  private rootsOf(member: Member): string | number {
    const now = this.clock.now();
    if (!this.known.has(member)) {
      const isAble = member.isOpen && declares(member.hello, 'roots/list');
      this.known.set(member, isAble ? now + ANSWER_WAIT_MS : NONE);
      if (isAble) this.ask(member);
    }
    const roots = this.known.get(member) ?? NONE;
    return typeof roots === 'number' && now >= roots ? NONE : roots;
  }

  private ask(member: Member): void {
    const own = request(`"mcp-manager-shared-roots-${++this.count}"`, 'roots/list');
    this.ownRequests.set(member, own);
    member.send(own);
  }
}
