import { listAt, stringAt } from '../../core/json.ts';
import { MAX_QUEUED_REQUESTS } from '../../core/limits.ts';
import { idAt, type Message, NO_ID, withSource } from '../../protocol/message.ts';
import { REPORTED_PROGRESS, REQUESTED_PROGRESS } from '../call-router.ts';
import type { Member, SharedCall } from './member.ts';

const RELATED_TASK = ['params', '_meta', 'io.modelcontextprotocol/related-task', 'taskId'];

function remember<Value>(map: Map<string, Value>, key: string, value: Value): void {
  const [oldest = key] = map.set(key, value).keys();
  if (map.size > MAX_QUEUED_REQUESTS) map.delete(oldest);
}

/** What outlives the request that began it, and stays its member's: a task, or an elicitation in the browser. */
export class Tasks {
  private readonly owners = new Map<string, Member>();
  /** The calls that became tasks, by their progress tokens. */
  private readonly reporting = new Map<string, SharedCall>();

  /** Takes note of a response to or from a member, or of a request to it. */
  note(message: Message, member: Member, call?: SharedCall): void {
    const { body } = message;
    const isTask = stringAt(body, 'result', 'resultType') === 'task';
    const task =
      stringAt(body, 'result', 'task', 'taskId') ?? (isTask ? stringAt(body, 'result', 'taskId') : undefined);
    // A call may also fail with the elicitations that it needs first.
    const elicitations = [body.params, ...listAt(body, 'error', 'data', 'elicitations')];
    for (const handle of [task, ...elicitations.map((it) => stringAt(it, 'elicitationId'))])
      if (handle !== undefined) remember(this.owners, handle, member);
    if (task !== undefined && call) remember(this.reporting, call.id, call);
  }

  /** Whose task or elicitation a request or a notification is about. */
  ownerOf({ method, body }: Message): Member | undefined {
    if (this.owners.size === 0) return undefined;
    const named = method.includes('tasks') ? stringAt(body, 'params', 'taskId') : undefined;
    const completed = method.endsWith('/complete') ? stringAt(body, 'params', 'elicitationId') : undefined;
    const handle = named ?? completed ?? stringAt(body, ...RELATED_TASK);
    return handle === undefined ? undefined : this.owners.get(handle);
  }

  reportProgress(progress: Message): void {
    const call = this.reporting.get(idAt(progress, ...REPORTED_PROGRESS));
    const token = call ? idAt(call.request, ...REQUESTED_PROGRESS) : NO_ID;
    if (token !== NO_ID) call?.member?.send(withSource(progress, REPORTED_PROGRESS, token));
  }

  /** An answer to `tasks/list`, without the tasks of other members. */
  listFor(member: Member, response: Message): Message {
    const { result } = response.body as { result?: { tasks?: unknown } };
    if (!Array.isArray(result?.tasks)) return response;
    const own = result.tasks.filter((task) => (this.owners.get(stringAt(task, 'taskId') ?? '') ?? member) === member);
    return own.length === result.tasks.length
      ? response
      : withSource(response, ['result', 'tasks'], JSON.stringify(own));
  }
}
