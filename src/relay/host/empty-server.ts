import { MAX_MESSAGE_BYTES } from '../../core/limits.ts';
import { refuseFromClient } from '../../protocol/envelope.ts';
import { emptyList, emptyResult, improvisedGreeting, noDiscovery, refusal } from '../../protocol/fallback-results.ts';
import { LineSplitter } from '../../protocol/lines.ts';
import { type Message, parseLine, toLines, withSource } from '../../protocol/message.ts';
import { listKindOf } from '../../protocol/methods.ts';

function answerTo(request: Message, name: string, reason: string): Message {
  const kind = listKindOf(request.method);
  if (kind) return emptyList(request, kind);
  if (request.method === 'ping') return emptyResult(request);
  if (request.method === 'server/discover') return noDiscovery(request);
  if (request.method !== 'initialize') return refusal(request, `[mcp-manager] ${reason}`);
  // Clients take a server without any capability for a broken one.
  return withSource(improvisedGreeting(request, name, ''), ['result', 'capabilities'], '{"tools":{}}');
}

/** Stands in for a server outside its `projects`: it connects, lists nothing and starts nothing, until the client leaves. */
export function serveNothing(name: string, reason: string): void {
  const send = (message: Message): void => void process.stdout.write(Buffer.concat(toLines([message])));
  const lines = new LineSplitter(MAX_MESSAGE_BYTES, {
    line(line) {
      for (const message of parseLine(line)) if (message.kind === 'request') send(answerTo(message, name, reason));
    },
    oversized(edges) {
      const refused = refuseFromClient(edges);
      if (refused.goesBack) send(refused.refusal);
    },
  });
  process.stdout.on('error', () => process.exit());
  process.stdin.on('data', (chunk: Buffer) => lines.push(chunk));
}
