import { connectProcess } from '../../supervisor/process/connect.ts';
import type { EntryHolder } from '../config/own-options.ts';
import type { Machine } from '../core/machine.ts';
import type { Launch } from '../core/servers.ts';
import type { Connect } from '../protocol/upstream.ts';
import { mainScript } from '../system/bundles.ts';

type RelayHost = Pick<Machine, 'stateDir' | 'cwd' | 'env'>;

/** An address and headers may hold secrets, so they go in variables rather than on the command line. */
function relayLaunch(
  launch: Launch | undefined,
  { cwd, env }: RelayHost,
): Pick<RelayHost, 'cwd' | 'env'> & { argv: string[] } {
  if (!launch) return { argv: [], cwd, env };
  if (launch.transport === 'stdio')
    return { argv: ['--', launch.command, ...launch.args], cwd: launch.cwd, env: launch.env };
  const argv = ['--url', '${env:MCP_MANAGER_URL}', '--transport', launch.transport];
  const variables: Record<string, string> = { MCP_MANAGER_URL: launch.url };
  for (const [index, [header, value]] of Object.entries(launch.headers).entries()) {
    const variable = `MCP_MANAGER_AUTH_${index}`;
    variables[variable] = value;
    argv.push('--header-env', `${header}=${variable}`);
  }
  return { argv, cwd, env: { ...env, ...variables } };
}

/**
 * Starts a relay as our child, for a launch or else for the inventory's entry, so that the server is supervised like any other.
 * With `holder`, it has that server's options.
 */
export function connectOwnRelay(
  host: RelayHost,
  name: string,
  client: string,
  launch?: Launch,
  holder?: EntryHolder,
): Connect {
  const { argv, cwd, env } = relayLaunch(launch, host);
  const { NODE_OPTIONS: MCP_MANAGER_NODE_OPTIONS, ...rest } = env;
  // The relay finds no client's entry to tell it which variables are the entry's own, and so secret.
  const own = Object.keys(env).filter(
    (variable) => launch?.transport === 'stdio' && env[variable] !== host.env[variable],
  );
  const ours = {
    MCP_MANAGER_NODE_OPTIONS,
    MCP_MANAGER_OWN_VARIABLES: own.join('='),
    MCP_MANAGER_HOLDER: JSON.stringify(holder),
  };
  const args = [mainScript(), 'run', name, '--home', host.stateDir, '--client', client, ...argv];
  return connectProcess(
    { transport: 'stdio', command: process.execPath, args, cwd, env: { ...rest, ...ours } },
    'group',
  );
}
