import { readFileSync } from 'node:fs';
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import { Agent, type Dispatcher, Pool, ProxyAgent } from 'undici';
import { messageOf, UserError } from '../../core/errors.ts';
import type { Environment } from '../../core/servers.ts';

const CA_VARIABLES = ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE'];
/** A call that crosses the server's closing of an idle connection has an unknown outcome. Many close after 2 to 5 s. */
const IDLE_MS = 1000;

function briefPool(origin: string | URL, options: object): Dispatcher {
  return new Pool(origin, { ...options, keepAliveTimeout: IDLE_MS, keepAliveMaxTimeout: IDLE_MS });
}

function variable(env: Environment, name: string): string {
  return (env[name.toLowerCase()] || env[name] || '').trim();
}

function isExempt(url: URL, noProxy: string): boolean {
  const port = url.port || (url.protocol === 'https:' ? '443' : '80');
  const hosts = [url.hostname, `${url.hostname}:${port}`, url.hostname.replace(/^\[|\]$/g, '')];
  return noProxy
    .toLowerCase()
    .split(/[\s,]+/)
    .map((entry) => entry.replace(/^\*?\./, ''))
    .some((entry) => entry === '*' || (entry !== '' && hosts.some((host) => `.${host}`.endsWith(`.${entry}`))));
}

/**
 * The proxy that the environment names for this URL. undici's `EnvHttpProxyAgent` does not exempt a host together with
 * its subdomains, sends HTTPS through `HTTP_PROXY`, and warns on stderr that it is experimental.
 */
function proxyFor(url: URL, env: Environment): string | undefined {
  const name = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const proxy = variable(env, name);
  if (proxy === '' || isExempt(url, variable(env, 'NO_PROXY'))) return undefined;
  const address = proxy.includes('://') ? proxy : `http://${proxy}`;
  if (/^https?:/i.test(address) && URL.canParse(address)) return address;
  throw new UserError(`${name} must be an http:// or https:// URL.`);
}

function readCertificates(file: string | undefined): string[] {
  try {
    return file ? [readFileSync(file, 'utf8')] : [];
  } catch {
    // As in Node itself: a stale variable must not stop servers that do not need it.
    return [];
  }
}

function trustFrom(env: Environment): { secureContext?: SecureContext } {
  const extra = CA_VARIABLES.flatMap((name) => readCertificates(env[name]));
  return extra.length === 0 ? {} : { secureContext: createSecureContext({ ca: [...rootCertificates, ...extra] }) };
}

/** Left to itself, undici takes a proxy that hangs up for a passing fault, and asks it again without pause or end. */
function tunnelClient(origin: URL, options: object): Dispatcher {
  const pool = new Pool(origin, options);
  const open = pool.connect.bind(pool);
  const connect = (request: Dispatcher.ConnectOptions): Promise<Dispatcher.ConnectData> =>
    open(request).catch((error) => {
      throw new Error(`No tunneling socket through the proxy ${origin.host}: ${messageOf(error)}`);
    });
  return Object.assign(pool, { connect });
}

/** Connections made as the environment's proxy and certificate variables say. */
export class Network {
  private readonly dispatchers = new Map<string | undefined, Dispatcher>();

  constructor(private readonly env: Environment) {}

  dispatcherFor(url: URL): Dispatcher {
    const proxy = proxyFor(url, this.env);
    const dispatcher = this.dispatchers.get(proxy) ?? this.create(proxy);
    this.dispatchers.set(proxy, dispatcher);
    return dispatcher;
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.dispatchers.values()].map((dispatcher) => dispatcher.destroy()));
  }

  private create(proxy: string | undefined): Dispatcher {
    const trust = trustFrom(this.env);
    if (proxy === undefined) return new Agent({ connect: trust, factory: briefPool });
    // Proxies commonly refuse a tunnel to any port but 443, so plain HTTP is forwarded.
    return new ProxyAgent({
      uri: proxy,
      requestTls: trust,
      proxyTls: trust,
      proxyTunnel: false,
      clientFactory: tunnelClient,
      factory: briefPool,
    });
  }
}
