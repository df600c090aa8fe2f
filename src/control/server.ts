import { createServer, Socket } from 'node:net';
import { messageOf } from '../core/errors.ts';
import { stringAt, tryParseJson, valueAt } from '../core/json.ts';
import { MAX_MESSAGE_BYTES } from '../core/limits.ts';
import { LineSplitter } from '../protocol/lines.ts';
import { descriptorOf } from '../system/descriptor.ts';
import { prepareRegistry, register, relayAddress, unregister } from './address.ts';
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

export interface ControlSocket {
  file: string;
  /** Undefined while someone is asking, and on Windows. */
  idleDescriptor(): number | undefined;
  /** What it would reply to each of these now, in this order. */
  replies(operations: readonly ControlOperation[]): Promise<Record<string, string>>;
  close(): void;
}

/** A control socket that this process had open before it parked, and the connections to it that are unanswered. */
export interface InheritedControl {
  file: string;
  listener: number;
  askers: number[];
}

/** Opens a relay's control socket, or takes up the one that it had. */
export async function listenForControl(
  stateDir: string,
  relay: string,
  handlers: ControlHandlers,
  inherited?: InheritedControl,
): Promise<ControlSocket> {
  const { platform } = process;
  const { file, endpoint } = inherited
    ? { file: inherited.file, endpoint: { fd: inherited.listener } }
    : relayAddress(prepareRegistry(stateDir, platform), relay, platform);
  let askers = 0;
  const accept = (socket: Socket): void => {
    askers++;
    serve(
      handlers,
      socket.on('close', () => askers--),
    );
  };
  const server = createServer(accept).unref();
  await new Promise<void>((resolve, reject) => server.on('error', reject).listen(endpoint, resolve));
  if (inherited) for (const fd of inherited.askers) accept(new Socket({ fd }));
  if (typeof endpoint === 'string') register({ file, endpoint });
  return {
    file,
    idleDescriptor: () => (askers === 0 ? descriptorOf(server) : undefined),
    async replies(operations) {
      const nobody = { progress: () => {}, signal: new AbortController().signal };
      const replies: Record<string, string> = {};
      for (const operation of operations) replies[operation] = await answer(handlers, { operation, input: {} }, nobody);
      return replies;
    },
    close() {
      server.close();
      unregister(file);
    },
  };
}
