import { delimiter, isAbsolute, resolve } from 'node:path';
import { mapValues, ourSpelling } from '../../plugins/entries/portable.ts';
import { passesVariable } from '../../plugins/environment.ts';
import { type Part, splitVariables } from '../../plugins/variables.ts';
import { loadSettingsInForce } from '../config/load.ts';
import { resolveLaunch, resolveReferences } from '../config/resolve.ts';
import type { DefinitionUpdate } from '../core/control.ts';
import { UserError } from '../core/errors.ts';
import type { ConfiguredServer, VariableField } from '../core/inventory.ts';
import { stringAt } from '../core/json.ts';
import type { Machine } from '../core/machine.ts';
import type { Launch } from '../core/servers.ts';

import { Expansion } from './expansion.ts';

/**
 * The server as its client would start it: that client's variables, environment and working directory.
 * Throws a UserError where a value cannot be had outside the client.
 */
export function launchInClient(machine: Machine, server: ConfiguredServer): Launch {
  const expansion = new Expansion(machine, server);
  const { transport, wrapper, definition } = server;
  if (wrapper?.kind === 'inventory') {
    if (!definition) throw new UserError(`${server.name} runs "${wrapper.name}", which is not in the inventory.`);
    const home = wrapper.home === null ? machine.home : resolve(machine.userHome, wrapper.home);
    return resolveLaunch(definition, { home, cwd: expansion.directory(), env: expansion.environment() });
  }
  if (transport !== 'stdio') {
    const url = expansion.text(server.url ?? '', wrapper ? 'args' : 'url');
    const surroundings = wrapper ? { ...machine, env: expansion.environment() } : machine;
    // A relay also sends the inventory's headers, but only to the inventory's own address.
    const entry = wrapper && loadSettingsInForce(machine).settings.servers[wrapper.name];
    const stored = entry?.url === url ? entry.headers : undefined;
    const headers = {
      ...mapValues(server.headers, (value) => expansion.text(value, 'headers')),
      ...mapValues({ ...stored, ...server.headersFromEnv }, (value) => resolveReferences(value, surroundings)),
    };
    return { transport, url, headers };
  }
  return {
    transport,
    command: expansion.text(server.command ?? '', 'command'),
    args: expansion.args(),
    env: expansion.environment(),
    cwd: expansion.directory(),
  };
}

/** The variables that an entry needs from its client's environment, and that have no value in ours. */
export function unsetVariables(machine: Machine, server: ConfiguredServer): string[] {
  const expansion = new Expansion(machine, server);
  const inFields: [VariableField, (string | null)[]][] = [
    ['command', [server.command]],
    ['args', server.args],
    ['env', Object.values(server.env)],
    ['cwd', [server.cwd]],
    ['url', [server.url]],
    ['headers', Object.values(server.headers)],
  ];
  const needed = inFields
    .flatMap(([field, texts]) => texts.flatMap((text) => splitVariables(text ?? '', server.variables, field)))
    .flatMap((part) => (part.kind === 'env' && part.fallback === undefined ? [part.name] : []));
  const forHeaders = Object.values(server.headersFromEnv).flatMap((value) => /\$\{env:(.+)\}/.exec(value)?.[1] ?? []);
  return [
    ...new Set([...needed, ...forHeaders.filter((name) => !Object.hasOwn(server.env, name)), ...server.forwardedEnv]),
  ].filter((name) => expansion.variable(name) === undefined);
}

/** Turns an entry's values into references that a relay can resolve from the environment its client gave it. */
function relaySpeller(
  machine: Machine,
  server: ConfiguredServer,
  project: string | null,
): (text: string, field: VariableField) => string | undefined {
  const { client } = new Expansion(machine, server);
  const relaySees = (name: string): boolean => {
    const own = stringAt(server.env, name);
    if (own === undefined) return passesVariable(client, name, machine.platform) || server.forwardedEnv.includes(name);
    // The entry's own value has replaced the client's, so it will do only where it passes that one on unchanged.
    const [part, ...rest] = splitVariables(own, server.variables, 'env');
    return rest.length === 0 && part?.kind === 'env' && part.name === name;
  };
  const spellPart = (part: Part): string | undefined => {
    if (part.kind !== 'env') return ourSpelling(part, { userHome: machine.userHome, project });
    const fallback = part.fallback ?? (server.variables.unset === 'empty' ? '' : undefined);
    return relaySees(part.name)
      ? ourSpelling({ ...part, fallback }, { userHome: machine.userHome, project })
      : undefined;
  };
  return (text, field) => {
    const parts = splitVariables(text, server.variables, field).map(spellPart);
    return parts.includes(undefined) ? undefined : parts.join('');
  };
}

/** The relay already works in the old folder, so a relative one would be applied twice. */
function anchored(cwd: string, base: string | null): string | undefined {
  if (isAbsolute(cwd) || cwd.startsWith('${')) return cwd;
  return base === null ? undefined : resolve(base, cwd);
}

/**
 * What a relay working in `project` should start, now that its entry may have been edited. Whatever only the client
 * can fill in is left out, so that the relay keeps its present value. `onceSet` names variables that the entry had.
 */
export function updateForRelay(
  machine: Machine,
  server: ConfiguredServer,
  project: string | null,
  onceSet: readonly string[] = [],
): DefinitionUpdate {
  const folder = project ?? server.project;
  const spell = relaySpeller(machine, server, folder);
  const { client } = new Expansion(machine, server);
  const { appendsPath, directory } = client.environment;
  const inherited = (name: string): string | null =>
    (passesVariable(client, name, machine.platform) && stringAt(machine.env, name)) || null;
  const deleted = onceSet.filter((name) => !Object.hasOwn(server.env, name) && !server.forwardedEnv.includes(name));
  const env = Object.fromEntries([
    ...deleted.map((name) => [name, inherited(name)] as const),
    ...server.removedEnv.map((name) => [name, null] as const),
    ...Object.entries(server.env).flatMap(([name, text]) => {
      const value = spell(text, 'env');
      if (value === undefined) return [];
      return [[name, appendsPath && name === 'PATH' ? `\${env:PATH}${delimiter}${value}` : value] as const];
    }),
  ]);
  if (server.wrapper?.kind === 'inventory') return { ...server.definition, env: { ...env, ...server.definition?.env } };
  if (server.url !== null) {
    const url = spell(server.url, 'args');
    return { ...(url !== undefined && { url }), env };
  }

  const words = [spell(server.command ?? '', 'command'), ...server.args.map((arg) => spell(arg, 'args'))];
  const [command, ...args] = words.filter((word) => word !== undefined);
  const written = server.cwd === null ? undefined : spell(server.cwd, 'cwd');
  const cwd = written === undefined ? undefined : anchored(written, directory === 'project' ? folder : null);
  return { ...(!words.includes(undefined) && { command, args }), ...(cwd !== undefined && { cwd }), env };
}
