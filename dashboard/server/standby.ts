// How a manager learns that the port's holder has left, without trying the port: its connection to the holder ends.
import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { prepareRegistry, type RelayAddress, relayAddress, unregister } from '../../src/control/address.ts';

function addressOf(stateDir: string, port: number): RelayAddress {
  const { platform } = process;
  return relayAddress(prepareRegistry(stateDir, platform), `port-${port}`, platform);
}

export interface Standbys {
  /** To be called while the port is still held, as it deletes a file that the next holder makes anew. */
  refuse(): void;
  /** Tells them that the port is free. */
  release(): void;
}

/** For the port's holder. Resolves to undefined where the socket cannot be opened, and the others then try the port. */
export async function acceptStandbys(stateDir: string, port: number): Promise<Standbys | undefined> {
  const waiting = new Set<Socket>();
  const server = createServer((socket) => {
    waiting.add(socket);
    socket.on('error', () => {}).on('close', () => waiting.delete(socket));
    socket.resume();
  });
  try {
    const { file, endpoint } = addressOf(stateDir, port);
    // A holder that was killed has left its file.
    unregister(file);
    await once(server.on('error', () => {}).listen(endpoint), 'listening');
  } catch {
    return undefined;
  }
  return {
    refuse: () => server.close(),
    release() {
      for (const socket of waiting) socket.destroy();
    },
  };
}

/** A connection that closes when the port's holder leaves. Undefined where no manager of this state folder offers one. */
export async function standBy(stateDir: string, port: number): Promise<Socket | undefined> {
  try {
    const socket = connect(addressOf(stateDir, port).endpoint).on('error', () => {});
    await once(socket, 'connect');
    return socket.resume();
  } catch {
    return undefined;
  }
}
