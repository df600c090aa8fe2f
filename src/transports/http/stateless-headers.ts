import { isRounded, stringAt, valueAt } from '../../core/json.ts';
import { memberSpans, sourceAt } from '../../core/json-spans.ts';
import { type HeaderParameter, headerParametersOf } from '../../protocol/header-parameters.ts';
import { type Message, request, withSource } from '../../protocol/message.ts';
import { META, statelessMeta, toolNameOf } from '../../protocol/methods.ts';
import { Pager } from '../../protocol/paging.ts';
import { encodeHeader, subjectOf } from '../../protocol/stateless-http.ts';
import type { HeaderMap } from '../net/request.ts';
import { PostRequest } from './post-request.ts';

const TOOLS = ['result', 'tools'];

function argumentText(call: Message, { path }: HeaderParameter): string | undefined {
  const location = ['params', 'arguments', ...path];
  const value = valueAt(call.body, ...location);
  if (isRounded(value)) return sourceAt(call.bytes.toString(), location);
  return value === undefined || typeof value === 'object' ? undefined : String(value);
}

/** The headers that repeat a stateless message's body. A client on stdio knows nothing of them. */
export class StatelessHeaders {
  private readonly parameters = new Map<string, HeaderParameter[]>();
  /** Of the latest stateless request, since a notification does not name its version. */
  private latestVersion: string | undefined;
  private handshaken = false;

  /** Undefined for a message of the era with a handshake. */
  for(message: Message): HeaderMap | undefined {
    const { kind, method } = message;
    const named = stringAt(statelessMeta(message), META.protocolVersion);
    this.latestVersion = named ?? this.latestVersion;
    this.handshaken ||= method === 'initialize';
    const version = kind === 'notification' && !this.handshaken ? this.latestVersion : named;
    if (version === undefined) return undefined;
    const headers: HeaderMap = { 'mcp-protocol-version': encodeHeader(version), 'mcp-method': encodeHeader(method) };
    const name = subjectOf(message);
    if (name !== undefined) headers['mcp-name'] = encodeHeader(name);
    for (const parameter of this.parameters.get(toolNameOf(message) ?? '') ?? []) {
      const text = argumentText(message, parameter);
      if (text !== undefined) headers[parameter.header] = encodeHeader(text);
    }
    return headers;
  }

  /** Learns from an answer to `tools/list`, and gives it back without the tools that the protocol rules out. */
  learn(answer: Message, leftOut: (name: string) => void): Message {
    const tools = valueAt(answer.body, ...TOOLS);
    if (!Array.isArray(tools)) return answer;
    const usable = tools.map((tool) => {
      const name = stringAt(tool, 'name') ?? '';
      const parameters = headerParametersOf(valueAt(tool, 'inputSchema'));
      if (parameters?.length) this.parameters.set(name, parameters);
      else this.parameters.delete(name);
      if (!parameters) leftOut(name);
      return parameters !== undefined;
    });
    if (!usable.includes(false)) return answer;
    const list = sourceAt(answer.bytes.toString(), TOOLS) ?? '';
    const kept = [...memberSpans(list).values()].filter((_span, index) => usable[index]);
    return withSource(answer, TOOLS, `[${kept.map(({ start, end }) => list.slice(start, end)).join(',')}]`);
  }

  /** Lists the tools again after a call's headers were refused. */
  async relist(call: Message, ask: (list: PostRequest) => Promise<Message | undefined>): Promise<void> {
    const _meta = statelessMeta(call);
    if (!_meta || call.method !== 'tools/call') return;
    for (const pager = new Pager(); pager.wantsMore; ) {
      const list = request('"mcp-manager-headers"', 'tools/list', { _meta, ...pager.params });
      const answer = await ask(new PostRequest(list));
      const items = answer && sourceAt(answer.bytes.toString(), TOOLS);
      if (answer) this.learn(answer, () => {});
      pager.add(items === undefined ? undefined : { result: answer?.body.result, items });
    }
  }
}
