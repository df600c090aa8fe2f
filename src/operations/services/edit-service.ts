import { isDeepStrictEqual } from 'node:util';
import { type ConfigDocument, openDocument } from '../../../plugins/formats/index.ts';
import { loadSettings, prepareStateDir } from '../../config/load.ts';
import { ownOptionSets } from '../../config/own-options.ts';
import { configSchema } from '../../config/schema.ts';
import { readMarks, redactorFor } from '../../config/secrets-redactor.ts';
import { configFile } from '../../config/settings.ts';
import { UsageError, UserError } from '../../core/errors.ts';
import { type JsonObject, valueAt } from '../../core/json.ts';
import { faultText } from '../../core/schema.ts';
import type { InventoryEntry, ServiceCommand, ServiceEntry, Settings } from '../../core/settings.ts';
import { changedEntry, launchLines } from '../../inventory/entries.ts';
import { unmasked } from '../../inventory/masks.ts';
import { readSecretValues } from '../../inventory/secret-store.ts';
import { extractSecrets, referencedSecrets } from '../../inventory/secrets.ts';
import type { Context } from '../../servers/context.ts';
import { isDirect, loadServers, loggedName } from '../../servers/load.ts';
import { checkKnown, namesOf } from '../../servers/select.ts';
import { endpointOf, probeOf } from '../../services/definition.ts';
import { processesOf } from '../../services/stop.ts';
import { checkEdit, editInventory } from '../../sync/edit-inventory.ts';
import type { Plan } from '../../sync/engine/plan.ts';
import { inventoryTarget } from '../../sync/engine/target.ts';
import { checkWritten } from '../repair/setup/outcome.ts';
import { entryOf, stopService } from '../supervision/services.ts';
import type { CopyEffect } from '../supervision/take-effect.ts';
import { followChanges } from '../sync/follow.ts';
import { asOneChange, changeWholeFile } from '../sync/one-change.ts';
import { saveSecrets } from '../sync/replace-secret.ts';

export interface ServiceRequest {
  name: string;
  /** Fields as the config spells them. In an update, absent ones stay, maps merge by key, and null removes. */
  entry: JsonObject;
  /** All the servers that need it directly. */
  neededBy: readonly string[];
  /** What to do where the name is taken. */
  existing: 'refuse' | 'update';
}

export interface ServiceChange {
  /** The names under which literal secrets were stored. */
  movedSecrets: string[];
  /** Secrets that it names and that have no value. */
  missingSecrets: string[];
  copies: CopyEffect[];
}

export interface ServiceChoices {
  /** Masked, and without the values of its variables. Null for a new one. */
  entry: ServiceEntry | null;
  variables: string[];
  servers: { name: string; needsService: string | null; hasRelay: boolean }[];
  otherServices: string[];
}

type Secrets = Record<string, string>;

/** A service as a form shows it, with the servers and services that it can be linked to. */
export async function serviceChoices(context: Context, name?: string): Promise<ServiceChoices> {
  const { settings, servers, redactor } = await loadServers(context);
  const entry = name === undefined ? undefined : entryOf(name, settings);
  const needs = Object.entries(settings.servers).flatMap(([server, { needsService }]) => (needsService ? server : []));
  const withoutVariables = <Run extends Partial<ServiceCommand>>(run: Run): Run => ({ ...run, env: undefined });
  const shown = entry && { ...entry, start: withoutVariables(entry.start), stop: withoutVariables(entry.stop ?? {}) };
  return {
    entry: shown ? redactor.data(shown) : null,
    variables: Object.keys(entry?.start.env ?? {}),
    servers: [...new Set([...servers.map(loggedName), ...needs])].sort().map((server) => ({
      name: server,
      needsService: entryNamed(settings, server)?.needsService ?? null,
      hasRelay: !servers.some((one) => one.name === server && isDirect(one)),
    })),
    otherServices: Object.keys(settings.services).filter((other) => other !== name),
  };
}

const entryNamed = ({ servers }: Settings, server: string): InventoryEntry | undefined =>
  valueAt(servers, server) as InventoryEntry | undefined;

function validService(context: Context, name: string, entry: JsonObject): ServiceEntry {
  if (!/^\w[\w.-]{0,63}$/.test(name))
    throw new UsageError("A service's name has up to 64 letters, digits, dots, dashes and underscores, and no space.");
  const [fault] = configSchema.faultsOf({ services: { [name]: entry } }, []);
  if (fault) throw new UsageError(`"${name}" was not saved: ${faultText(fault)}.`);
  const service = entry as unknown as ServiceEntry;
  // An address with a reference in it can be checked only once that has a value.
  if (!JSON.stringify(service.probe).includes('${')) probeOf(name, service, context);
  return service;
}

/** The service with a reference in place of each literal secret, and the values to store. */
function withoutLiterals(
  context: Context,
  name: string,
  given: ServiceEntry,
): { entry: ServiceEntry; secrets: Secrets } {
  const [stored, marks] = [readSecretValues(context), readMarks(context.stateDir)];
  const secrets: Secrets = {};
  const hide = <Part extends Partial<ServiceCommand> & { url?: string }>(part: Part): Part => {
    const found = extractSecrets(name, part, { ...stored, ...secrets }, marks);
    Object.assign(secrets, found.secrets);
    return found.entry;
  };
  const { start, stop, probe } = given;
  const http = probe.http && { http: hide({ url: probe.http }).url };
  return {
    entry: { ...given, start: hide(start), probe: { ...probe, ...http }, ...(stop && { stop: hide(stop) }) },
    secrets,
  };
}

/** The entries that change when exactly these servers need the service. One that is left empty goes. */
function relinked(
  settings: Settings,
  name: string,
  neededBy: readonly string[],
): Map<string, InventoryEntry | undefined> {
  const changed = new Map<string, InventoryEntry | undefined>();
  for (const server of new Set([...neededBy, ...Object.keys(settings.servers)])) {
    const { needsService, ...rest } = entryNamed(settings, server) ?? {};
    if (neededBy.includes(server) === (needsService === name)) continue;
    if (needsService !== name) changed.set(server, { ...rest, needsService: name });
    else changed.set(server, Object.keys(rest).length > 0 ? rest : undefined);
  }
  return changed;
}

function editService(config: ConfigDocument, name: string, old: unknown, entry: ServiceEntry | undefined): void {
  if (!entry) config.remove(['services', name]);
  else if (!old) config.set(['services', name], entry);
  if (!entry || !old) return;
  // Field by field, so that the comments on the others stay.
  for (const field of Object.keys({ ...old, ...entry })) {
    const value = valueAt(entry, field);
    if (value === undefined) config.remove(['services', name, field]);
    else if (!isDeepStrictEqual(value, valueAt(old, field))) config.set(['services', name, field], value);
  }
}

/** Sets a service or removes it, with the servers that need it, as one step of the history. */
async function write(
  context: Context,
  settings: Settings,
  name: string,
  entry: ServiceEntry | undefined,
  links: ReturnType<typeof relinked>,
): Promise<CopyEffect[]> {
  const { stateDir } = context;
  const old = valueAt(settings.services, name);
  const editLinks = (config: ConfigDocument): void => {
    for (const [server, after] of links) {
      if (after?.needsService) config.set(['servers', server, 'needsService'], name);
      else config.remove(after ? ['servers', server, 'needsService'] : ['servers', server]);
    }
  };
  const editText = (text: string): string => {
    const config = openDocument('json', text);
    editService(config, name, old, entry);
    return config.text;
  };
  const writeService = async (): Promise<unknown> =>
    isDeepStrictEqual(old, entry) ||
    checkWritten(
      await changeWholeFile(context, { file: configFile(stateDir), client: null, edit: editText }, { write: true }),
    );
  const writeLinks = async (): Promise<unknown> => links.size === 0 || editInventory(stateDir, editLinks);

  const summary = `${entry ? (old ? 'change' : 'add') : 'remove'} the service ${name}`;
  await asOneChange(context, { action: 'edit', summary }, async ({ takeBack }) => {
    try {
      // In this order no server ever names a service that is not there.
      for (const step of entry ? [writeService, writeLinks] : [writeLinks, writeService]) await step();
    } catch (error) {
      await takeBack();
      throw error;
    }
  });
  const { address } = inventoryTarget(context);
  const changes = [...links].map(([server, after]) => {
    const sides = {
      before: { value: entryNamed(settings, server), entry: undefined },
      after: { value: after, entry: undefined },
    };
    return { address, name: server, project: null, ...sides };
  });
  const plan: Plan = { action: 'edit', written: true, ok: true, files: [], notices: [] };
  return followChanges(context, plan, changes);
}

async function insist(context: Context, lines: readonly (string | false)[]): Promise<void> {
  const answer = await context.confirm(lines.filter(Boolean).join('\n'));
  if (answer !== 'yes') throw new UserError('Nothing was changed, since that needs your own yes.');
}

function commandLines({ start, stop, requires, ...rest }: ServiceEntry): (string | false)[] {
  return [
    ...launchLines(start),
    `  is up when this answers: ${JSON.stringify(endpointOf({ start, ...rest }))}`,
    ...launchLines(stop ?? {}).map((line) => `  to stop, ${line.trimStart()}`),
    stop?.match !== undefined &&
      `  to stop, ends every process whose command line holds: ${JSON.stringify(stop.match)}`,
    requires !== undefined && `  first starts: ${JSON.stringify(requires)}`,
  ];
}

/** Adds or changes a host service. What it runs, and which servers' calls start it, needs the user's own yes. */
export async function saveService(context: Context, request: ServiceRequest): Promise<ServiceChange> {
  const { name, neededBy, existing } = request;
  prepareStateDir(context.stateDir);
  const settings = loadSettings(context);
  if (existing === 'refuse' && Object.hasOwn(settings.services, name))
    throw new UserError(`There is a service named "${name}" already. Choose another name, or edit that one.`);
  const old = existing === 'update' ? entryOf(name, settings) : undefined;
  const given = validService(context, name, changedEntry({ ...old }, unmasked(request.entry, old) as JsonObject));
  const { servers } = await serviceChoices(context);
  checkKnown('server', neededBy, namesOf(servers));
  const { entry, secrets } = withoutLiterals(context, name, given);
  const links = relinked(settings, name, neededBy);
  checkEdit(context.stateDir, (config) => editService(config, name, old, entry));

  const gained = [...links].flatMap(([server, after]) => (after?.needsService ? server : []));
  const whatRuns = (one?: ServiceEntry): unknown => [one?.start, one?.stop, one?.probe, one?.requires];
  if (gained.length > 0 || !isDeepStrictEqual(whatRuns(old), whatRuns(given))) {
    const redactor = redactorFor(context, [entry.start, entry.stop ?? {}]);
    await insist(context, [
      `${old ? 'Change' : 'Add'} the host service "${name}"? It runs as you, when you start it or a call needs it.`,
      ...commandLines(entry).map((line) => line && redactor.maskKnown(line)),
      neededBy.length > 0 && `  needed by: ${JSON.stringify(neededBy)}`,
      links.size > 0 && `Running copies of ${JSON.stringify([...links.keys()])} restart to take the change.`,
    ]);
  }
  await saveSecrets(context, secrets);
  const copies = await write(context, settings, name, entry, links);
  const stored = readSecretValues(context);
  const missingSecrets = [...new Set(referencedSecrets(entry))].filter((secret) => !Object.hasOwn(stored, secret));
  return { movedSecrets: Object.keys(secrets), missingSecrets, copies };
}

/** What we started is stopped first, since nothing could reach it afterwards. What someone else started runs on. */
export async function removeService(context: Context, name: string): Promise<Pick<ServiceChange, 'copies'>> {
  const settings = loadSettings(context);
  const { own } = await processesOf(name, entryOf(name, settings), context);
  const [dependent] = Object.entries(settings.services).find(([, { requires }]) => requires?.includes(name)) ?? [];
  if (dependent) throw new UserError(`The service "${dependent}" requires "${name}". Edit or remove that one first.`);
  const needsIt = (entry: InventoryEntry): boolean =>
    ownOptionSets(entry).some(({ options }) => options.needsService === name);
  const [server] = Object.entries(settings.servers).find(([, entry]) => needsIt(entry)) ?? [];
  if (server) throw new UserError(`One server named "${server}" needs "${name}". Remove its \`needsService\` first.`);
  const links = relinked(settings, name, []);
  await insist(context, [
    `Remove the host service "${name}"? Undo on the Inventory page brings it back.`,
    own.length > 0 && 'It is running, and will be stopped.',
    links.size > 0 &&
      `Calls to ${JSON.stringify([...links.keys()])} will no longer start it, and their running copies restart.`,
  ]);
  if (own.length > 0) await stopService(context, name);
  return { copies: await write(context, loadSettings(context), name, undefined, links) };
}
