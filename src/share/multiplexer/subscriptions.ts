import { stringAt } from '../../core/json.ts';
import type { Message } from '../../protocol/message.ts';
import type { Member } from './member.ts';

const uriOf = ({ body }: Message): string => stringAt(body, 'params', 'uri') ?? '';

/** Who watches which resource, in the era with a handshake. The server watches one for as long as anybody does. */
export class Subscriptions {
  private readonly watchers = new Map<string, Set<Member>>();

  add(member: Member, request: Message): void {
    const uri = uriOf(request);
    this.watchers.set(uri, (this.watchers.get(uri) ?? new Set()).add(member));
  }

  /** Whether nobody watches the resource any more. */
  remove(member: Member, request: Message): boolean {
    return this.drop(member, uriOf(request));
  }

  /** The resources that only this member watched. */
  left(member: Member): string[] {
    return [...this.watchers].flatMap(([uri, members]) => (members.has(member) && this.drop(member, uri) ? uri : []));
  }

  /** An update may name a part of the resource that was subscribed to. */
  watchersOf(update: Message): Set<Member> {
    const updated = uriOf(update);
    const isWithin = (uri: string): boolean =>
      updated.startsWith(uri) && (uri.endsWith('/') || /^(?:$|[/?#])/.test(updated.slice(uri.length)));
    return new Set([...this.watchers].flatMap(([uri, members]) => (isWithin(uri) ? [...members] : [])));
  }

  private drop(member: Member, uri: string): boolean {
    const members = this.watchers.get(uri);
    members?.delete(member);
    if (members?.size === 0) this.watchers.delete(uri);
    return !this.watchers.has(uri);
  }
}
