import type { DefinitionFields } from '../core/definition.ts';
import { groupBy } from '../core/group-by.ts';

/** A server as one client, or our own inventory, defines it. The definition is in our syntax. */
export interface DefinedServer {
  name: string;
  /** Null for our own inventory. */
  client: string | null;
  definition: DefinitionFields;
}

/** One program or address that several clients have, under whatever names. */
export interface SharedServer {
  names: string[];
  clients: string[];
}

/** One name whose definitions differ. It names the fields and never their values. */
export interface Drift {
  name: string;
  fields: string[];
  /** The clients that agree with each other, a list for each variant. `inventory` is our own. */
  variants: string[][];
}

const distinct = (items: string[]): string[] => [...new Set(items)];

export function fieldsOf(definition: DefinitionFields): Map<string, string | undefined> {
  const { command, args = [], env = {}, envFile, cwd, url, transport, headers = {} } = definition;
  return new Map([
    ['transport', url === undefined ? 'stdio' : (transport ?? 'http')],
    ['command', command],
    ['args', JSON.stringify(args)],
    ['cwd', cwd],
    ['envFile', envFile],
    ['url', url],
    ...Object.entries(env).map(([name, value]) => [`env.${name}`, value] as const),
    ...Object.entries(headers).map(([name, value]) => [`headers.${name.toLowerCase()}`, value] as const),
  ]);
}

export function differingFields(all: readonly ReturnType<typeof fieldsOf>[]): string[] {
  return distinct(all.flatMap((values) => [...values.keys()])).filter(
    (field) => new Set(all.map((values) => values.get(field))).size > 1,
  );
}

export function findShared(copies: readonly DefinedServer[]): SharedServer[] {
  const inClients = copies.filter(({ client }) => client !== null);
  const groups = groupBy(inClients, ({ definition: { url, command, args = [] } }) =>
    JSON.stringify([url, command, args]),
  );
  return [...groups.values()]
    .map((group) => ({
      names: distinct(group.map(({ name }) => name)),
      clients: distinct(group.flatMap(({ client }) => client ?? [])),
    }))
    .filter(({ clients }) => clients.length > 1);
}

export function findDrift(copies: readonly DefinedServer[]): Drift[] {
  const compared = copies.map(({ name, client, definition }) => ({
    name,
    holder: client ?? 'inventory',
    values: fieldsOf(definition),
  }));
  return [...groupBy(compared, ({ name }) => name)].flatMap(([name, group]) => {
    const fields = differingFields(group.map(({ values }) => values));
    if (fields.length === 0) return [];
    const variants = groupBy(group, ({ values }) => JSON.stringify(fields.map((field) => values.get(field))));
    const holders = [...variants.values()].map((variant) => distinct(variant.map(({ holder }) => holder)));
    return { name, fields, variants: holders };
  });
}
