import type { ClientDescriptor } from '../../../plugins/descriptor.ts';
import { gatewayUrl } from '../../../plugins/entries/wrapper.ts';
import { CannotExpress, type EntryDefinition, encodeServer } from '../../../plugins/entries/write.ts';
import { passesVariable } from '../../../plugins/environment.ts';
import { isOpenFolder } from '../../../plugins/variables.ts';
import { exactLists, toolListsFor } from '../../catalog/tool-lists.ts';
import { loadSettings } from '../../config/load.ts';
import { ownCommand } from '../../config/own-command.ts';
import { readSecrets } from '../../config/secrets.ts';
import { ensureToken, readToken } from '../../config/token.ts';
import { parseDefinition, type ServerDefinition } from '../../core/definition.ts';
import { unlessRefused } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import type { Machine } from '../../core/machine.ts';
import { MASK } from '../../core/redaction/redactor.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import { Declined, type EntryEditor } from '../engine/editor.ts';
import { type InventoryServer, type Reference, referencesIn, secretsNeeded, withSecrets } from './definitions.ts';
import { relayArgv, starting } from './relay-argv.ts';

/** What an entry should say. */
export interface DesiredEntry {
  value: JsonObject;
  remote: boolean;
  /** It includes tool lists. */
  tools: boolean;
}

export interface EntryChoice {
  name: string;
  client: string;
}

export const isChosen = (choices: readonly EntryChoice[], { name, target }: EntryEditor): boolean =>
  choices.some((one) => one.name === name && one.client === target.client.id);

export interface WriteOptions {
  write: boolean;
  /** Copies secrets into entries that are written natively: into all, or into those that are listed. */
  withSecrets?: boolean | readonly EntryChoice[];
}

export function encoded(
  { target: { client, dialect }, document, name }: EntryEditor,
  definition: EntryDefinition,
): DesiredEntry {
  const value = encodeServer(client, name, definition, { dialect, document: document.value });
  return { value, remote: definition.transport !== 'stdio', tools: definition.tools !== undefined };
}

/** The first of the choices that the client can express. Throws the last one's refusal where it can express none. */
export function firstEncoded<Choice extends { definition: EntryDefinition }>(
  editor: EntryEditor,
  choices: Iterable<Choice>,
): { desired: DesiredEntry; choice: Choice } {
  let refusal: unknown;
  for (const choice of choices) {
    try {
      return { desired: encoded(editor, choice.definition), choice };
    } catch (error) {
      if (!(error instanceof CannotExpress)) throw error;
      refusal = error;
    }
  }
  throw refusal;
}

/** A server that is not to be supervised still needs a bridge to a client that lacks its transport. */
export function routeOf(client: ClientDescriptor, server: InventoryEntry): 'relay' | 'gateway' | 'native' {
  const transport = parseDefinition(server)?.transport ?? 'stdio';
  if (server.supervise === false && client.transports.includes(transport)) return 'native';
  return client.transports.includes('stdio') ? 'relay' : 'gateway';
}

/** Whether a client's user-level file may have the server. Only a relay that the client starts knows its project. */
export function isMeantFor(client: ClientDescriptor, server: InventoryEntry): boolean {
  const holdsProjects = server.projects === undefined || routeOf(client, server) === 'relay';
  return server.enabled !== false && (server.clients?.includes(client.id) ?? true) && holdsProjects;
}

/** How an entry hands a variable to the relay, or undefined where its client has no way to. */
function handOver(editor: EntryEditor, { name, optional }: Reference): string | undefined {
  // Most clients leave an unset variable as text, which would then win over the reference's default.
  const value = optional && !editor.target.dialect.entry.forward ? `\${env:${name}:-}` : `\${env:${name}}`;
  const entry = unlessRefused(() => encoded(editor, { transport: 'stdio', command: 'relay', env: { [name]: value } }));
  return entry && value;
}

const NO_FOLDER = 'has no way to tell a server which folder it has open.';

/** The relay resolves `${env:X}` from its own environment, which many clients strip. */
function variablesFor({ platform }: Machine, editor: EntryEditor, server: InventoryServer): Record<string, string> {
  const { client } = editor.target;
  const handed = referencesIn(server, 'env').flatMap((variable) => {
    const passes = !isOpenFolder(variable.name) && passesVariable(client, variable.name, platform);
    const certain = client.environment.inherits !== 'unknown' || ['HOME', 'PATH'].includes(variable.name);
    const value = passes && certain ? undefined : handOver(editor, variable);
    if (value !== undefined) return [[variable.name, value]];
    if (passes) return [];
    if (isOpenFolder(variable.name) && !variable.optional) throw new Declined('refused', `${client.name} ${NO_FOLDER}`);
    const problem = `${client.name} does not pass ${variable.name} to servers`;
    if (!variable.optional) throw new Declined('refused', `${problem}. Keep the value as a \${secret:NAME} instead.`);
    editor.note(`${problem}, so its default applies.`);
    return [];
  });
  return Object.fromEntries(handed);
}

function throughRelay(machine: Machine, editor: EntryEditor, server: InventoryServer): ServerDefinition {
  const relay = starting(relayArgv(machine, editor.target, editor.name));
  // An entry that the client cannot take at all is refused for that, before any of its variables.
  encoded(editor, relay);
  return { ...relay, env: variablesFor(machine, editor, server), envFile: server.envFile };
}

function throughGateway(
  machine: Machine,
  editor: EntryEditor,
  server: InventoryServer,
  write: boolean,
): ServerDefinition {
  const { stateDir } = machine;
  const { client } = editor.target;
  if (server.envFile) throw new Declined('refused', `${client.name} speaks only HTTP, and so reads no \`envFile\`.`);
  if (referencesIn(server, 'env').some(({ name, optional }) => isOpenFolder(name) && !optional))
    throw new Declined('refused', `${client.name} ${NO_FOLDER}`);
  // The port that a project's file sets must not outlast the project, least of all beside the token.
  const { dashboardPort } = loadSettings({ ...machine, cwd: stateDir });
  if (dashboardPort === 0) {
    throw new Declined('refused', `${client.name} speaks only HTTP, so it needs the gateway. Set \`dashboardPort\`.`);
  }
  editor.note(`It needs a running manager. ${ownCommand('autostart', 'on')} keeps one up from login.`);
  const token = write ? ensureToken(stateDir) : (readToken(stateDir) ?? MASK);
  const url = gatewayUrl(dashboardPort, editor.name, client.id);
  return { url, transport: 'http', headers: { Authorization: `Bearer ${token}` } };
}

function noteMissingSecrets({ stateDir }: Machine, editor: EntryEditor, server: InventoryServer): void {
  for (const { name, optional } of referencesIn(server, 'secret')) {
    if (optional || Object.hasOwn(readSecrets(stateDir), name)) continue;
    editor.note(`It cannot start until its secret ${name} has a value.`, { kind: 'set-secret', name });
  }
}

/** What `apply` writes for an inventory server. Throws where the client cannot express it. */
export function desiredEntry(
  machine: Machine,
  editor: EntryEditor,
  server: InventoryServer,
  options: WriteOptions,
): DesiredEntry {
  const route = routeOf(editor.target.client, server);
  if (route !== 'native') noteMissingSecrets(machine, editor, server);
  // An entry that the client has already keeps the timeouts that it has, even if those are the client's defaults.
  const timeouts = editor.slot() ? undefined : server.timeouts;
  if (route === 'relay') return encoded(editor, { ...throughRelay(machine, editor, server), timeouts });
  if (route === 'gateway')
    return encoded(editor, { ...throughGateway(machine, editor, server, options.write), timeouts });
  const secrets = secretsNeeded(machine, server, editor.value()).join(', ');
  const { id } = editor.target.client;
  const { withSecrets: allowed } = options;
  if (secrets && !(typeof allowed === 'object' ? isChosen(allowed, editor) : allowed)) {
    const message = `Without the relay, ${secrets} would be copied into this file. Supervise it, or use an environment variable.`;
    throw new Declined('refused', message, { kind: 'with-secrets', name: editor.name, client: id });
  }
  if (server.needsService) editor.note(`Without the relay, nothing starts its service "${server.needsService}".`);
  const definition = { ...withSecrets(machine, server), timeouts };
  if (toolListsFor(server, id).length === 0) return encoded(editor, definition);
  const choices = exactLists(server, id).map((tools) => ({ definition: { ...definition, tools } }));
  if (choices.length === 0)
    throw new Declined('refused', 'Without the relay, `*` in a list of tools cannot hold. Supervise it.');
  return firstEncoded(editor, choices).desired;
}
