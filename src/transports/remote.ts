import { messageOf } from '../core/errors.ts';
import type { Environment, RemoteLaunch } from '../core/servers.ts';
import { type Connect, NEVER_CONNECTED } from '../protocol/upstream.ts';
import { Endpoint } from './http/endpoint.ts';
import { RemoteSession } from './http/session.ts';
import { StatelessHeaders } from './http/stateless-headers.ts';
import { addressOf } from './net/address.ts';
import { CookieJar } from './net/cookies.ts';
import { Network } from './net/network.ts';
import { Bearer } from './oauth/bearer.ts';
import { LoginStore } from './oauth/store.ts';

export interface RemoteOptions {
  /** The server's name, for telling the user what to log in to. */
  name: string;
  /** Our state folder, which holds the logins. */
  stateDir: string;
  /** For proxy and certificate settings. */
  env: Environment;
  /** Told of each token and cookie in use, for the caller's redactor. A short-lived one may be replaced with every reply. */
  onSecret?(secret: string, shortLived?: boolean): void;
}

function openEndpoint(launch: RemoteLaunch, options: RemoteOptions): Endpoint {
  const { name, stateDir, env, onSecret = () => {} } = options;
  const address = addressOf(launch);
  const network = new Network(env);
  // A bad proxy variable is refused here, and not taken for a network fault later.
  network.dispatcherFor(address.url);
  const cookies = new CookieJar((value) => onSecret(value, true));
  // An entry that brings its own credentials has no use for a login.
  if ('authorization' in address.headers) return new Endpoint(name, address, network, cookies);
  const bearer = new Bearer(LoginStore.of(stateDir, name, address.url), network, onSecret);
  return new Endpoint(name, address, network, cookies, bearer);
}

/** Each connection is a new session. Nothing is sent before its first message. */
export function connectRemote(launch: RemoteLaunch, options: RemoteOptions): Connect {
  const statelessHeaders = new StatelessHeaders();
  return async (listener) => {
    try {
      return new RemoteSession(launch.transport, openEndpoint(launch, options), statelessHeaders, listener);
    } catch (error) {
      setImmediate(() => listener.ended({ invalidEntry: messageOf(error) }, []));
      return NEVER_CONNECTED;
    }
  };
}
