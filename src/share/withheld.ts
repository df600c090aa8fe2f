import { stringAt, valueAt } from '../core/json.ts';
import type { Message } from '../protocol/message.ts';

/** Far more than is stored of a line, so that a secret is still whole when it is redacted. */
const MAX_CHARACTERS = 16_000;

function textOf({ kind, method, body }: Message): string {
  if (kind === 'response') return `[error] ${stringAt(body, 'error', 'message') ?? ''}`;
  // Any other notification may hold a call's result, which is not ours to store.
  if (method !== 'notifications/message') return `[${method}]`;
  const [level, logger] = ['level', 'logger'].map((key) => stringAt(body, 'params', key));
  const data = valueAt(body, 'params', 'data') ?? '';
  return `[${level ?? 'log'}] ${logger ? `${logger}: ` : ''}${typeof data === 'string' ? data : JSON.stringify(data)}`;
}

/** What the server's stored log gets of a message that went to no client. It has yet to be redacted. */
export function withheldText(message: Message): string {
  const text = textOf(message);
  const lineEnd = text.length > MAX_CHARACTERS ? text.lastIndexOf('\n', MAX_CHARACTERS) : -1;
  return text.slice(0, lineEnd === -1 ? MAX_CHARACTERS : lineEnd);
}
