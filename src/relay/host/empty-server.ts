import { MAX_MESSAGE_BYTES } from '../../core/limits.ts';
import { refuseFromClient } from '../../protocol/envelope.ts';
import { improvisedGreeting, noDiscovery, whileOff } from '../../protocol/fallback-results.ts';
import { LineSplitter } from '../../protocol/lines.ts';
import { type Message, parseLine, toLines, withSource } from '../../protocol/message.ts';

function answerTo(request: Message, name: string, reason: string): Message {
  if (request.method === 'server/discover') return noDiscovery(request);
  if (request.method !== 'initialize') return whileOff(request, reason);
  // Clients take a server without any capability for a broken one.
  return withSource(improvisedGreeting(request, name, ''), ['result', 'capabilities'], '{"tools":{}}');
}

/** Stands in for a server that is outside its `projects`: it connects, lists nothing and starts nothing, until the client leaves. */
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
