import { UserError } from '../../core/errors.ts';
import { MASK } from '../../core/redaction/redactor.ts';
import type { ServerSelector } from '../../core/servers.ts';
import type { Context } from '../../servers/context.ts';
import { type KnownServer, type LoadedServers, loggedName } from '../../servers/load.ts';
import { checkKnown, launchOf, namesOf, selectServer } from '../../servers/select.ts';
import { addressOf, type ServerAddress } from '../../transports/net/address.ts';
import { LoginStore } from '../../transports/oauth/store.ts';

export interface LoginTarget extends ServerSelector {
  /** For a server that only `run NAME --url URL` knows. */
  url?: string;
}

export interface Located {
  address: ServerAddress;
  store: LoginStore;
  server?: KnownServer;
}

/** One server that several clients name has one login, so there is nothing to choose. */
const ONE_LOGIN = {
  keyOf: ({ configured, entry, relays }: KnownServer): string => configured?.url ?? entry?.url ?? relays[0]?.url ?? '',
  isBest: ({ configured }: KnownServer): boolean => !configured || (configured.supervised && configured.approved),
};

function addressOfKnown(context: Context, server: KnownServer): ServerAddress {
  const { name, configured, definition, relays } = server;
  const defined = configured ?? definition;
  const launch = defined ? launchOf(context, server) : { url: relays[0]?.url ?? '', headers: {} };
  if (!('url' in launch) || launch.url === '') throw new UserError(`${name} is a local server, which has no login.`);
  // A relay's account of its URL is redacted.
  if (launch.url.includes(MASK)) throw new UserError(`No file defines ${name}. Give its address with --url.`);
  return addressOf(launch);
}

/** The address that a name stands for, and the place of its login. */
export function locate(context: Context, { servers }: LoadedServers, target: LoginTarget): Located {
  const { name, url } = target;
  if (url !== undefined) {
    const address = addressOf({ url, headers: {} });
    return { address, store: LoginStore.of(context.stateDir, name, address.url) };
  }
  checkKnown('server', [name], namesOf(servers), ' For a server that no file defines, add --url.');
  const server = selectServer(context, servers, target, ONE_LOGIN);
  const address = addressOfKnown(context, server);
  const store = LoginStore.of(context.stateDir, loggedName(server), address.url);
  return { address, store, server };
}
