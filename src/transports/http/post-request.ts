import { type Message, otherSpelling, type RequestId, toLines } from '../../protocol/message.ts';
import { statelessMeta } from '../../protocol/methods.ts';
import type { Delivery } from '../net/request.ts';

/** Whether a server could mean `asked` by `echoed`. Some make a string of a number, and one in JavaScript rounds a large one. */
export function isEchoOf(asked: RequestId, echoed: RequestId): boolean {
  return [echoed, otherSpelling(echoed)].some((id) => id === asked || Number(id) === Number(asked));
}

/** What goes into one POST: a message, or a batch that came as one line. */
export class PostRequest implements Delivery {
  mayHaveRun = false;
  /** An error without an id on its stream, which is the answer only if the stream ends without a better one. */
  unaddressedError: Message | undefined;
  readonly body: Buffer;
  readonly stateless: boolean;
  /** Its requests that still wait for an answer. */
  readonly unanswered: Set<RequestId>;
  /** Resolves when the last of its requests is settled. */
  readonly settled: Promise<void>;
  private readonly controller = new AbortController();
  private markSettled = (): void => {};

  constructor(
    readonly first: Message,
    readonly members: readonly Message[] = [first],
    line: Buffer = first.bytes,
  ) {
    this.body = line.subarray(0, -1);
    this.stateless = statelessMeta(first) !== undefined;
    this.unanswered = new Set(members.filter(({ kind }) => kind === 'request').map(({ id }) => id));
    this.settled = new Promise((resolve) => {
      this.markSettled = resolve;
    });
  }

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  /** Whether an answer with this id is for one of its requests. */
  asks(id: RequestId): boolean {
    return this.members.some((member) => member.kind === 'request' && isEchoOf(member.id, id));
  }

  settle(id: RequestId): void {
    this.unanswered.delete(id);
    if (this.unanswered.size === 0) this.markSettled();
  }

  abort(): void {
    this.controller.abort();
  }
}

export function toPostRequests(messages: readonly Message[]): PostRequest[] {
  let next = 0;
  return toLines(messages).map((line) => {
    const first = messages[next] as Message;
    const size = first.batch?.bytes === line ? first.batch.size : 1;
    next += size;
    return new PostRequest(first, messages.slice(next - size, next), line);
  });
}
