import { stringAt, valueAt } from '../core/json.ts';
import { type HeaderParameter, headerParametersOf } from '../protocol/header-parameters.ts';
import type { Message } from '../protocol/message.ts';
import { toolNameOf } from '../protocol/methods.ts';
import { decodeHeader } from '../protocol/stateless-http.ts';
import { mismatch } from './stateless-rules.ts';

function agrees(header: string | null, value: unknown): boolean {
  if (typeof value === 'number') return header !== null && header !== '' && Number(header) === value;
  return header === String(value);
}

/** Checks `Mcp-Param-*` headers against the arguments that they repeat, for tools whose listing has passed by. */
export class ParamHeaders {
  private readonly parameters = new Map<string | undefined, HeaderParameter[]>();

  learn(listing: Message): void {
    const tools = valueAt(listing.body, 'result', 'tools');
    for (const tool of Array.isArray(tools) ? tools : []) {
      // Marks that break the rules are the server's to judge, as is a value that is no scalar.
      this.parameters.set(stringAt(tool, 'name') ?? '', headerParametersOf(valueAt(tool, 'inputSchema')) ?? []);
    }
  }

  check(request: Message, headers: Headers): void {
    for (const { header, path } of this.parameters.get(toolNameOf(request)) ?? []) {
      const value = valueAt(request.body, 'params', 'arguments', ...path);
      if (value === undefined || typeof value === 'object') continue;
      if (!agrees(decodeHeader(headers.get(header)), value)) throw mismatch(header);
    }
  }
}
