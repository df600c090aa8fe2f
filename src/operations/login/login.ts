import { attempt } from '../../core/attempt.ts';
import { UserError } from '../../core/errors.ts';
import type { Context } from '../../servers/context.ts';
import { isDirect, loadServers } from '../../servers/load.ts';
import { Network } from '../../transports/net/network.ts';
import { type AuthorizeOptions, authorize } from '../../transports/oauth/authorize.ts';
import { reasonOf } from '../../transports/oauth/fetch.ts';
import { revoke } from '../../transports/oauth/revoke.ts';
import { type Login, LoginStore } from '../../transports/oauth/store.ts';
import { wakeRelays } from '../supervision/wake-relays.ts';
import { type Located, type LoginTarget, locate } from './login-target.ts';

export interface LoginResult {
  name: string;
  scope: string | null;
  renewable: boolean;
  /** A client that connects to the server directly, and so never sees this login. */
  directClient: string | null;
}

export interface LogoutResult {
  name: string;
  wasLoggedIn: boolean;
  /** The issuer confirmed that the tokens are void. */
  revoked: boolean;
}

async function checkUsable(context: Context, { address, server }: Located): Promise<void> {
  if ('authorization' in address.headers) {
    throw new UserError('The entry sends credentials of its own, which a login never replaces. Remove them first.');
  }
  const { approved = true, file } = server?.configured ?? {};
  const doubt = `This server comes from ${file}, which its client has not approved.`;
  if (!approved && (await context.confirm(`${doubt} Log in to ${address.url.origin}?`)) !== 'yes') {
    throw new UserError(`${doubt} Add --yes to log in all the same.`);
  }
}

/** A login that cannot be read can still be replaced or removed. */
const readable = (store: LoginStore): Login | undefined => attempt(() => store.read());

export async function login(context: Context, target: LoginTarget, options: AuthorizeOptions): Promise<LoginResult> {
  const { name } = target;
  const known = await loadServers(context);
  const located = locate(context, known, target);
  await checkUsable(context, located);
  const { address, store, server } = located;
  known.redactor.learn([options.client?.client_secret ?? '']);
  // A step up keeps what was granted before.
  const scope = options.scope && `${readable(store)?.scope ?? ''} ${options.scope}`;
  const network = new Network(context.env);
  const granted = await authorize(address, network, { ...options, scope })
    .catch((error) => {
      throw new UserError(known.redactor.text(`Could not log in to ${name}. ${reasonOf(error)}.`));
    })
    .finally(() => network.close());
  await store.locked(() => store.write({ name, ...granted }));
  await wakeRelays(context, [name]);
  const directClient = server && isDirect(server) ? server.client : null;
  return { name, scope: granted.scope ?? null, renewable: granted.refreshToken !== undefined, directClient };
}

async function storeToClear(context: Context, target: LoginTarget): Promise<LoginStore> {
  const { name, url, client, project } = target;
  const [only, another] = LoginStore.named(context.stateDir, name);
  // The server's entry may be gone by now.
  if (only && !another && (url ?? client ?? project) === undefined) return only;
  return locate(context, await loadServers(context), target).store;
}

export async function logout(context: Context, target: LoginTarget): Promise<LogoutResult> {
  const { name } = target;
  const store = await storeToClear(context, target);
  if (!store.exists()) return { name, wasLoggedIn: false, revoked: false };
  const removed = await store.locked(() => {
    const last = readable(store);
    store.remove();
    return last;
  });
  const network = new Network(context.env);
  const revoked = removed !== undefined && (await revoke(removed, network).catch(() => false));
  await network.close();
  return { name, wasLoggedIn: true, revoked };
}
