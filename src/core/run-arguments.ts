import { parseArgs } from 'node:util';
import { messageOf, UsageError } from './errors.ts';
import type { RemoteTransport } from './servers.ts';

export interface RunArguments {
  name: string;
  client?: string;
  stateDir?: string;
  lazy?: boolean;
  url?: string;
  transport?: RemoteTransport;
  /** The variable that holds each header's value, which must not be on a command line. */
  headerVariables: Record<string, string>;
  /** The words after `--`. Empty for a remote server or an inventory entry. */
  command: string[];
  /** It runs the entry of this name in its client's project file. */
  fromProject?: boolean;
}

export const FROM_PROJECT = '--from-project';

/** Whether the relay takes what it starts from our inventory. */
export const runsInventory = ({ command, url, fromProject }: RunArguments): boolean =>
  command.length === 0 && url === undefined && !fromProject;

export const RUN_USAGE =
  'NAME [--client ID] [--lazy|--eager] [--url URL [--transport http|sse] [--header-env HEADER=VARIABLE]… | --from-project | -- COMMAND…]';

const OPTIONS = {
  client: { type: 'string' },
  home: { type: 'string' },
  url: { type: 'string' },
  transport: { type: 'string' },
  'header-env': { type: 'string', multiple: true },
  lazy: { type: 'boolean' },
  eager: { type: 'boolean' },
  'from-project': { type: 'boolean' },
} as const;

function parse(words: readonly string[]): RunArguments {
  const divider = words.includes('--') ? words.indexOf('--') : words.length;
  const command = words.slice(divider + 1);
  const { values, positionals } = parseArgs({
    args: words.slice(0, divider),
    options: OPTIONS,
    allowPositionals: true,
  });
  const { client, home: stateDir, url, transport, lazy, eager, 'from-project': fromProject } = values;
  const [name, extra] = positionals;
  if (!name) throw new Error("The server's name is missing");
  if (extra !== undefined) throw new Error('Put -- before the command');
  if (divider < words.length && !command[0]) throw new Error('The command is missing after --');
  if (lazy && eager) throw new Error('Give --lazy or --eager, not both');
  if (url !== undefined && command.length > 0) throw new Error('Give --url or a command, not both');
  if (fromProject && (url !== undefined || command.length > 0))
    throw new Error(`${FROM_PROJECT} takes no URL or command`);
  if (transport !== undefined && transport !== 'http' && transport !== 'sse')
    throw new Error('--transport is http or sse');
  const headers = (values['header-env'] ?? []).map((pair) => {
    const [, header, variable] = /^([^=\s]+)=(\w+)$/.exec(pair) ?? [];
    if (!header || !variable) throw new Error("--header-env takes a header's name, =, and a variable's name");
    return [header, variable] as const;
  });
  return {
    headerVariables: Object.fromEntries(headers),
    name,
    client,
    stateDir,
    url,
    transport,
    command,
    fromProject,
    lazy: eager ? false : lazy,
  };
}

/** Reads the words after `run`. Throws a UsageError. */
export function parseRunArguments(words: readonly string[]): RunArguments {
  try {
    return parse(words);
  } catch (error) {
    throw new UsageError(`${messageOf(error).split('. ')[0]}. Usage: mcp-manager run ${RUN_USAGE}`);
  }
}
