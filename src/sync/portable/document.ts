// Our own format for moving servers: the `servers` and `services` of the config, with nothing lost in translation.

import { parseJson } from '../../../plugins/formats/json-read.ts';
import { servicesNeeded } from '../../config/own-options.ts';
import { configSchema } from '../../config/schema.ts';
import { startOrder } from '../../config/service-graph.ts';
import { faultsText } from '../../config/validate.ts';
import { attempt } from '../../core/attempt.ts';
import { UserError } from '../../core/errors.ts';
import { isObject, stringAt, valueAt } from '../../core/json.ts';
import type { Machine } from '../../core/machine.ts';
import { mapOf, text as textSchema } from '../../core/schema.ts';
import type { InventoryEntry, Settings } from '../../core/settings.ts';
import { withoutBom } from '../../core/text.ts';
import { withHome } from './home-paths.ts';

export const OWN_FORMAT = 'mcp-manager';
export const PORTABLE_VERSION = 1;

export interface PortableDocument extends Pick<Settings, 'servers' | 'services'> {
  /** Values, which only `--with-secrets` writes. */
  secrets: Record<string, string>;
}

/** The services that these entries need, each after those that it requires. Throws where one is unknown. */
export function servicesFor(entries: readonly InventoryEntry[], services: Settings['services']): Settings['services'] {
  return Object.fromEntries(entries.flatMap(servicesNeeded).flatMap((name) => startOrder(name, services)));
}

/** A copy of our config counts too. Read as a client's file, it would lose its options. */
function isOurs(value: unknown): boolean {
  if (stringAt(value, 'format') === OWN_FORMAT) return true;
  const isConfig = stringAt(value, '$schema')?.includes(OWN_FORMAT) || typeof valueAt(value, 'version') === 'number';
  return isConfig && isObject(valueAt(value, 'servers'));
}

/** The document with this machine's home in its paths, or undefined where the text is in another format. */
export function readPortable(machine: Machine, text: string): PortableDocument | undefined {
  const unfenced = /^\s*```\w*\r?\n([\s\S]*)```\s*$/.exec(withoutBom(text))?.[1] ?? withoutBom(text);
  const value = attempt(() => parseJson(unfenced));
  if (!isObject(value) || !isOurs(value)) return undefined;
  const { version, servers = {}, services = {}, secrets = {} } = value;
  if (typeof version === 'number' && version > PORTABLE_VERSION)
    throw new UserError(`The document has format ${version}, from a newer mcp-manager. Upgrade to read it.`);
  const sections = withHome(machine, { servers, services });
  const faults = [...configSchema.faultsOf(sections, []), ...mapOf(textSchema).faultsOf(secrets, ['secrets'])];
  if (faults.length > 0) throw new UserError(`The document cannot be imported: ${faultsText(faults)}`);
  return { ...sections, secrets } as PortableDocument;
}
