import type { Server, Socket } from 'node:net';

/** A socket's file descriptor, for which Node has no public name. Windows has none. */
export function descriptorOf(socket: Server | Socket): number | undefined {
  const { fd = -1 } = (socket as { _handle?: { fd?: number } })._handle ?? {};
  return fd < 0 ? undefined : fd;
}
