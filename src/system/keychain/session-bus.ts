import { statSync } from 'node:fs';
import { connect } from 'node:net';
import { attempt } from '../../core/attempt.ts';
import { environmentOf, procFile } from '../processes/proc.ts';

/** Whether the address is a socket of this user's that something listens on. Anyone may take a name in /tmp that has come free. */
async function isOwnAndLive(address: string): Promise<boolean> {
  const path = attempt(() => decodeURIComponent(/^unix:path=([^,;]+)/.exec(address)?.[1] ?? ''));
  if (!path || attempt(() => statSync(path).uid) !== process.getuid?.()) return false;
  const socket = connect(path);
  return new Promise<boolean>((resolve) => {
    socket.on('connect', () => resolve(true)).on('error', () => resolve(false));
  }).finally(() => socket.destroy());
}

/** That of the program which started our parent: for a relay, its client. */
function clientsBus(): string | undefined {
  const client = /^PPid:\s*(\d+)/m.exec(procFile(process.ppid, 'status') ?? '')?.[1];
  return client && environmentOf(Number(client))?.DBUS_SESSION_BUS_ADDRESS;
}

/** The user's D-Bus session. Many clients strip the variable that names it from a server's environment. */
export async function findSessionBus(recorded: string | undefined): Promise<string | undefined> {
  const { DBUS_SESSION_BUS_ADDRESS: given, XDG_RUNTIME_DIR = `/run/user/${process.getuid?.()}` } = process.env;
  if (given) return given;
  if (recorded && (await isOwnAndLive(recorded))) return recorded;
  const usual = `unix:path=${XDG_RUNTIME_DIR}/bus`;
  return clientsBus() || ((await isOwnAndLive(usual)) ? usual : undefined);
}
