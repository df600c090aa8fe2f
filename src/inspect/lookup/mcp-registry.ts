import { isObject, listAt, stringAt, valueAt } from '../../core/json.ts';
import type { Environment } from '../../core/servers.ts';
import { commandLine } from '../../core/text.ts';
import { fillTemplate } from '../../inventory/template.ts';
import { targetOfCommand } from '../../packages/runners.ts';
import { npmSpec, pythonSpec } from '../../packages/spec.ts';
import { labelOf } from '../target.ts';
import { addressOf, type JsonClient } from './json-client.ts';
import { LookupFailure, type Metadata } from './metadata.ts';
import { offersOf } from './server-json.ts';

const DEFAULT_REGISTRY = 'https://registry.modelcontextprotocol.io';
const OFFICIAL = 'io.modelcontextprotocol.registry/official';
const PAGE_SIZE = 100;
const MAX_PAGES = 50;
const SPEC_READERS = new Map([
  ['npm', npmSpec],
  ['pypi', pythonSpec],
]);

const at = (env: Environment, path: string): URL =>
  addressOf(env.MCP_REGISTRY_URL || DEFAULT_REGISTRY, `v0.1/servers${path}`, 'MCP_REGISTRY_URL');

function targetOf(published: unknown): string[] {
  const spec = [stringAt(published, 'identifier') ?? '', stringAt(published, 'version') ?? []].flat().join('@');
  const target = SPEC_READERS.get(stringAt(published, 'registryType') ?? '')?.(spec);
  if (!target) return [];
  // Without the words that its publisher has fixed, it may start in another mode.
  const [offer] = offersOf({ packages: [{ ...(isObject(published) && published), runtimeArguments: [] }] });
  const { command = '', args = [] } = offer ? fillTemplate(offer.template, new Map()) : {};
  const hasWords = (targetOfCommand([command, ...args], 'lenient')?.args.length ?? 0) > 0;
  return [
    hasWords || valueAt(published, 'registryBaseUrl') ? commandLine([command, ...args], 'linux') : labelOf(target),
  ];
}

/**
 * An entry's server.json. The official registry admits only the public package registries, so there the user's own
 * settings, which may name a mirror, decide. An image's host is part of its name.
 */
export function serverOf(entry: unknown, env: Environment): unknown {
  const server = valueAt(entry, 'server') ?? entry;
  if (!isObject(server) || at(env, '').origin !== DEFAULT_REGISTRY) return server;
  const packages = listAt(server, 'packages').map((one) =>
    isObject(one) && one.registryType !== 'oci' ? { ...one, registryBaseUrl: undefined } : one,
  );
  return { ...server, packages };
}

function metadataOf(entry: unknown, server: unknown): Metadata {
  const status = stringAt(entry, '_meta', OFFICIAL, 'status') ?? 'active';
  const packages = listAt(server, 'packages');
  const required = packages
    .flatMap((published) => listAt(published, 'environmentVariables'))
    .filter((variable) => valueAt(variable, 'isRequired') === true);
  const urls = listAt(server, 'remotes').flatMap((remote) => stringAt(remote, 'url') ?? []);
  return {
    source: 'mcp-registry',
    name: stringAt(server, 'name') ?? '',
    version: stringAt(server, 'version'),
    description: stringAt(server, 'description'),
    repository: stringAt(server, 'repository', 'url'),
    updated: stringAt(entry, '_meta', OFFICIAL, 'updatedAt'),
    deprecated: status === 'active' ? undefined : `The registry marks it as ${status}.`,
    requiredEnv: [...new Set(required.flatMap((variable) => stringAt(variable, 'name') ?? []))],
    targets: [...packages.flatMap(targetOf), ...urls.filter((url) => /^https?:\/\//.test(url))],
  };
}

export interface Registered {
  metadata: Metadata;
  /** Its server.json. */
  server: unknown;
}

export async function lookUpRegistered(
  http: JsonClient,
  env: Environment,
  name: string,
  version = 'latest',
): Promise<Registered> {
  const url = at(env, `/${encodeURIComponent(name)}/versions/${encodeURIComponent(version)}`);
  const entry = await http.get(url, version === 'latest' ? `server ${name}` : `version ${version} of ${name}`);
  const server = serverOf(entry, env);
  return { metadata: metadataOf(entry, server), server };
}

/** The servers whose name contains `text`. Each page is fetched only when the one before has been used up. */
export async function* searchRegistry(http: JsonClient, env: Environment, text: string): AsyncGenerator<Metadata> {
  const url = at(env, `?${new URLSearchParams({ search: text, version: 'latest', limit: String(PAGE_SIZE) })}`);
  const cursors = new Set<string>();
  while (cursors.size < MAX_PAGES) {
    const page = await http.get(new URL(url), 'server search');
    if (!Array.isArray(page.servers) && page.servers !== null) {
      throw new LookupFailure('refused', `${url.host} did not answer with a list of servers.`);
    }
    for (const entry of listAt(page, 'servers')) {
      if (stringAt(entry, '_meta', OFFICIAL, 'status') !== 'deleted') yield metadataOf(entry, serverOf(entry, env));
    }
    const cursor = stringAt(page, 'metadata', 'nextCursor');
    if (!cursor) return;
    if (cursors.has(cursor)) break;
    cursors.add(cursor);
    url.searchParams.set('cursor', cursor);
  }
  throw new LookupFailure('refused', `${url.host} sends pages without end.`);
}
