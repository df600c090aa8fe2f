import { UserError } from '../core/errors.ts';
import { faultText, type SchemaFault } from '../core/schema.ts';
import type { Config } from '../core/settings.ts';
import { ownOptionSets } from './own-options.ts';

type Graph = Readonly<Record<string, { requires?: readonly string[] }>>;

function unknown(name: string, services: Graph): string {
  return `No service is named "${name}" (known: ${Object.keys(services).join(', ') || 'none'})`;
}

/** Walks `requires` depth first. Names join `done` after all that they require. */
function walk(root: string, services: Graph, done: Set<string>, fault: (fault: SchemaFault) => void): void {
  const trail = new Set<string>();
  const visit = (name: string): void => {
    if (done.has(name)) return;
    trail.add(name);
    for (const next of services[name]?.requires ?? []) {
      const path = ['services', name, 'requires'];
      if (!Object.hasOwn(services, next)) fault({ path, message: unknown(next, services) });
      else if (!trail.has(next)) visit(next);
      else {
        const cycle = [...trail].slice([...trail].indexOf(next));
        fault({ path, message: `These services require each other in a cycle: ${[...cycle, next].join(' -> ')}` });
      }
    }
    trail.delete(name);
    done.add(name);
  };
  visit(root);
}

/** The cycles and unknown names in `requires` and `needsService`. */
export function serviceFaults({ servers = {}, services = {} }: Config): SchemaFault[] {
  const faults: SchemaFault[] = [];
  const done = new Set<string>();
  for (const name of Object.keys(services)) walk(name, services, done, (fault) => faults.push(fault));
  for (const [server, entry] of Object.entries(servers)) {
    for (const { options, path } of [{ options: entry, path: [] }, ...ownOptionSets(entry)]) {
      const { needsService } = options;
      if (typeof needsService !== 'string' || Object.hasOwn(services, needsService)) continue;
      faults.push({ path: ['servers', server, ...path, 'needsService'], message: unknown(needsService, services) });
    }
  }
  return faults;
}

/** A service after all that it requires. */
export function startOrder<Entry extends Graph[string]>(
  name: string,
  services: Readonly<Record<string, Entry>>,
): [name: string, entry: Entry][] {
  if (!Object.hasOwn(services, name)) throw new UserError(`${unknown(name, services)}.`);
  const order = new Set<string>();
  walk(name, services, order, (fault) => {
    throw new UserError(`${faultText(fault)}.`);
  });
  return [...order].map((member) => [member, services[member] as Entry]);
}
