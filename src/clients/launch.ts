import { splitVariables } from '../../plugins/variables.ts';
import { loadSettingsInForce } from '../config/load.ts';
import { resolveLaunch, resolveReferences } from '../config/resolve.ts';
import type { ConfiguredServer, VariableField } from '../core/client-entries.ts';
import { UserError } from '../core/errors.ts';
import { mapValues } from '../core/json.ts';
import type { Machine } from '../core/machine.ts';
import type { Launch } from '../core/servers.ts';
import { Expansion } from './expansion.ts';
import { stateDirOf } from './launch-view.ts';

/**
 * The server as its client would start it: that client's variables, environment and working directory.
 * Throws a UserError where a value cannot be had outside the client.
 */
export function launchInClient(machine: Machine, server: ConfiguredServer): Launch {
  const expansion = new Expansion(machine, server);
  const { transport, wrapper, definition } = server;
  if (wrapper?.kind === 'inventory') {
    if (!definition) throw new UserError(`${server.name} runs "${wrapper.name}", which is not in the inventory.`);
    const stateDir = stateDirOf(wrapper, machine);
    return resolveLaunch(definition, { stateDir, cwd: expansion.directory(), env: expansion.environment() });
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

/** The variables that an entry needs from its client's environment. */
export function neededVariables(server: ConfiguredServer): string[] {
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
  ];
}

/** Those of them that have no value in ours. */
export function unsetVariables(machine: Machine, server: ConfiguredServer): string[] {
  const expansion = new Expansion(machine, server);
  return neededVariables(server).filter((name) => expansion.variable(name) === undefined);
}
