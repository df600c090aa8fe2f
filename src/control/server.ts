import { chmodSync, writeFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { messageOf } from '../core/errors.ts';
import { stringAt, tryParseJson, valueAt } from '../core/json.ts';
import { MAX_MESSAGE_BYTES } from '../core/limits.ts';
import { LineSplitter } from '../protocol/lines.ts';
import { prepareRegistry, relayAddress, unregister } from './address.ts';
import type { ControlInput, ControlOperation, ControlOutput, ControlProgress } from './protocol.ts';

export type ControlHandlers = {
  [Op in ControlOperation]: (input: ControlInput<Op>, asker: ControlProgress) => Promise<ControlOutput<Op>>;
};

async function answer(handlers: ControlHandlers, request: unknown, asker: ControlProgress): Promise<string> {
  const operation = stringAt(request, 'operation') ?? '';
  const handler = valueAt(handlers, operation);
  if (typeof handler !== 'function')
    return JSON.stringify({ error: `This relay is too old for "${operation}". Reconnect its server.` });
  try {
    return JSON.stringify({ output: await handler(valueAt(request, 'input'), asker) });
  } catch (error) {
    return JSON.stringify({ error: messageOf(error) });
  }
}

/** One line of JSON in. The last line out is the answer. */
function serve(handlers: ControlHandlers, socket: Socket): void {
  const asker: ControlProgress = {
    progress: (progress) => socket.write(`${JSON.stringify({ progress })}\n`),
    // Made on demand: the first one costs a relay memory, and only a call needs it.
    get signal() {
      const hangUp = new AbortController();
      socket.on('close', () => hangUp.abort());
      return hangUp.signal;
    },
  };
  const lines = new LineSplitter(MAX_MESSAGE_BYTES, {
    line: async (line) => socket.end(await answer(handlers, tryParseJson(line.toString()), asker)),
    oversized: () => socket.destroy(),
  });
  socket.on('data', (chunk) => lines.push(chunk)).on('error', () => socket.destroy());
}

/** Opens a relay's control socket, and resolves to the function that closes it. */
export async function listenForControl(
  stateDir: string,
  relay: string,
  handlers: ControlHandlers,
): Promise<() => void> {
  const { platform } = process;
  const { file, endpoint } = relayAddress(prepareRegistry(stateDir, platform), relay, platform);
  const server = createServer((socket) => serve(handlers, socket)).unref();
  await new Promise<void>((resolve, reject) => server.on('error', reject).listen(endpoint, resolve));
  if (endpoint !== file) writeFileSync(file, '');
  chmodSync(file, 0o600);
  return () => {
    server.close();
    unregister(file);
  };
}
