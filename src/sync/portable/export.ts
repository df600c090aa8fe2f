import { readMarks } from '../../config/secrets-redactor.ts';
import { mapStrings, mapValues, stringAt } from '../../core/json.ts';
import type { Machine } from '../../core/machine.ts';
import { isDistinctive } from '../../core/redaction/known-values.ts';
import type { Redactor } from '../../core/redaction/redactor.ts';
import type { InventoryEntry, ServiceEntry, Settings } from '../../core/settings.ts';
import { readSecretValues, secretValue } from '../../inventory/secret-store.ts';
import { extractSecrets, referencedSecrets, secretReference } from '../../inventory/secrets.ts';
import { type Notice, notice } from '../engine/plan.ts';
import { OWN_FORMAT, PORTABLE_VERSION, servicesFor } from './document.ts';
import { entryWithoutHome, withoutHome } from './home-paths.ts';

/** Takes every secret out of entries and services, and remembers the values that were typed into them. */
class SecretRemover {
  readonly values: Record<string, string>;

  constructor(
    private readonly machine: Machine,
    private readonly redactor: Redactor,
  ) {
    this.values = readSecretValues(machine);
  }

  fromEntry(name: string, entry: InventoryEntry): InventoryEntry {
    return this.fromRemarks(this.fromLaunch(name, entry));
  }

  fromService(name: string, { start, stop, probe, ...rest }: ServiceEntry): ServiceEntry {
    const http = probe.http && this.fromLaunch(name, { url: probe.http }).url;
    return {
      ...this.fromRemarks(rest),
      start: this.fromLaunch(name, start),
      ...(stop && { stop: this.fromLaunch(name, stop) }),
      probe: http ? { http } : probe,
    };
  }

  /** A stored value may also stand where nothing marks it as a secret. */
  fromElsewhere<T>(data: T): T {
    const known = Object.entries(this.values).filter(([, value]) => isDistinctive(value));
    known.sort(([, a], [, b]) => b.length - a.length);
    const hide = (text: string): string =>
      known.reduce((done, [name, value]) => done.replaceAll(value, () => secretReference(name)), text);
    const inLaunch = (value: unknown, field: string): unknown =>
      ['args', 'env', 'url', 'headers', 'start', 'stop', 'probe'].includes(field) ? mapStrings(value, hide) : value;
    return mapValues(data as Record<string, unknown>, inLaunch) as T;
  }

  private fromLaunch<T extends InventoryEntry>(name: string, fields: T): T {
    const { entry, secrets } = extractSecrets(name, fields, this.values, readMarks(this.machine.stateDir));
    Object.assign(this.values, secrets);
    return entry;
  }

  private fromRemarks<T extends Pick<InventoryEntry, 'why' | 'notes'>>(fields: T): T {
    const { why, notes } = fields;
    return {
      ...fields,
      ...(why && { why: this.redactor.text(why) }),
      ...(notes && { notes: this.redactor.text(notes) }),
    };
  }
}

/** Throws where the keychain does not give one. */
function valuesOf(machine: Machine, names: readonly string[], known: Record<string, string>): Record<string, string> {
  const pairs = names.flatMap((name) => {
    const value = secretValue(machine, name) ?? stringAt(known, name);
    return value === undefined ? [] : [[name, value]];
  });
  return Object.fromEntries(pairs);
}

/** Servers with all their options and the services that they need, for `import --from` on another machine. */
export function portableDocument(
  machine: Machine,
  chosen: ReadonlyMap<string, InventoryEntry>,
  { services: known, redactor, withSecrets }: Pick<Settings, 'services'> & { redactor: Redactor; withSecrets: boolean },
): { text: string; names: string[]; notices: Notice[] } {
  const remover = new SecretRemover(machine, redactor);
  const entries = mapValues(Object.fromEntries(chosen), (entry, name) => remover.fromEntry(name, entry));
  const needed = mapValues(servicesFor([...chosen.values()], known), (entry, name) => remover.fromService(name, entry));
  const servers = mapValues(entries, (entry) => entryWithoutHome(machine, remover.fromElsewhere(entry)));
  const services = mapValues(needed, (service) => withoutHome(machine, remover.fromElsewhere(service)));
  const secrets = [...new Set(referencedSecrets([servers, services]))];
  const document = {
    format: OWN_FORMAT,
    version: PORTABLE_VERSION,
    servers,
    ...(Object.keys(services).length > 0 && { services }),
    ...(withSecrets && { secrets: valuesOf(machine, secrets, remover.values) }),
  };
  const asked = `It holds no secret's value. Its import asks for ${secrets.join(', ')}.`;
  const notices = secrets.length > 0 && !withSecrets ? [notice('note', asked)] : [];
  return { text: `${JSON.stringify(document, null, 2)}\n`, names: [...chosen.keys()], notices };
}
