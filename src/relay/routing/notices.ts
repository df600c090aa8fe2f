import { isObject, type JsonObject, valueAt } from '../../core/json.ts';
import { sourceAt } from '../../core/json-spans.ts';
import { type Message, withSource } from '../../protocol/message.ts';

const CONTENT = ['result', 'content'];
const STRUCTURED = ['result', 'structuredContent'];
/** The keywords of an output schema that cannot object to one more member. */
const OPEN_KEYWORDS = new Set([
  '$schema',
  '$defs',
  'definitions',
  'title',
  'description',
  'type',
  'properties',
  'required',
]);

function allowsAnotherMember(tool: JsonObject | undefined): boolean {
  const schema = tool && (tool.outputSchema ?? {});
  return isObject(schema) && Object.entries(schema).every(([key, value]) => OPEN_KEYWORDS.has(key) || value === true);
}

export type NoticeSubject = 'state' | 'instructions';

/** What the model must be told though no call has failed. It goes with the next result of a tool. */
export class Notices {
  readonly pending = new Map<NoticeSubject, string>();

  get isEmpty(): boolean {
    return this.pending.size === 0;
  }

  set(subject: NoticeSubject, text: string): void {
    this.pending.set(subject, text);
  }

  delete(subject: NoticeSubject): void {
    this.pending.delete(subject);
  }

  /** The response with the notices after its own content. An error or a task leaves them for the next. */
  addTo(response: Message, tool: JsonObject | undefined): Message {
    const content = valueAt(response.body, ...CONTENT);
    if (!Array.isArray(content)) return response;
    const text = [...this.pending.values()].join('\n');
    this.pending.clear();
    const opened = sourceAt(response.bytes.toString(), CONTENT)?.slice(0, -1);
    const told = withSource(
      response,
      CONTENT,
      `${opened}${content.length > 0 ? ',' : ''}${JSON.stringify({ type: 'text', text })}]`,
    );
    // Claude Code shows the model the structured content alone, where there is any.
    const hasRoom = isObject(valueAt(response.body, ...STRUCTURED)) && allowsAnotherMember(tool);
    return hasRoom ? withSource(told, [...STRUCTURED, 'mcp-manager'], JSON.stringify(text)) : told;
  }
}
