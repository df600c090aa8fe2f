import { builtinClients } from '../../plugins/builtin.ts';
import type { ClientDescriptor, PathRule } from '../../plugins/descriptor.ts';
import { code, codes, page, table } from './markdown.ts';

const PLATFORMS: Record<string, string> = { linux: 'Linux', darwin: 'macOS', win32: 'Windows', default: 'otherwise' };

function pathText(rule: PathRule): string {
  if (typeof rule === 'string' || Array.isArray(rule)) return [rule].flat().map(code).join(', else ');
  return Object.entries(rule)
    .map(([platform, choice]) => `${PLATFORMS[platform]}: ${pathText(choice)}`)
    .join('; ');
}

function environmentText({ environment: { inherits, sdkDefaults, names, except } }: ClientDescriptor): string {
  if (inherits === 'unknown') return '';
  if (inherits === 'all')
    return except ? `the client's own, except names that match ${code(except)}` : "the client's own";
  return `only ${[sdkDefaults && "the MCP SDK's default variables", codes(names)].filter(Boolean).join(' and ')}`;
}

function toolsText({ tools: { prefix, maxNameLength, maxCount, followsListChanged } }: ClientDescriptor): string {
  return [
    prefix && `named ${code(`${prefix}<tool>`)}`,
    maxNameLength && `names of up to ${maxNameLength} characters`,
    maxCount && `about ${maxCount} in all`,
    followsListChanged === false && 'a changed list is not picked up',
  ]
    .filter(Boolean)
    .join('; ');
}

function clientSection(client: ClientDescriptor): string {
  const { api, files, entry, switches, names, startupLimitMs } = client;
  const scopes = [...new Set(files.map(({ scope }) => scope))].filter((scope) => scope !== 'plugin');
  const filesOf = (scope: string): string =>
    files
      .filter((file) => file.scope === scope)
      .map(({ path, fallback, parents }) =>
        [pathText(path), fallback && '(where the others are missing)', parents && '(in the folders above too)']
          .filter(Boolean)
          .join(' '),
      )
      .join('<br>');
  const switchNames = switches.map(({ key, files: rules = [] }) =>
    key.length > 0 ? code(key.join('.')) : rules.map(pathText).join(', '),
  );
  const facts: [string, string | undefined][] = [
    ['API', api && code(api.url)],
    ...scopes.map((scope): [string, string] => [`Files, ${scope} scope`, filesOf(scope)]),
    [
      'Plugins or extensions',
      [client.plugins?.overlay, client.plugins?.cache].flatMap((rule) => (rule ? pathText(rule) : [])).join('<br>'),
    ],
    ['Variables', codes(client.variables.forms)],
    [
      'Switched off by',
      [
        ...(entry.off ? [code(`${entry.off.field}: ${entry.off.value}`)] : []),
        ...switchNames,
        ...(client.editorState ? ['its own database'] : []),
      ].join(', '),
    ],
    ['Policies that cannot be read', client.unreadPolicies],
    ['Server names', names?.rule],
    ["A stdio server's environment", environmentText(client)],
    ['Start-up limit', startupLimitMs === undefined ? undefined : `${startupLimitMs / 1000} s`],
    ['Tools', toolsText(client)],
    ['Instructions file', client.instructions && pathText(client.instructions)],
    ['Logs', client.logs.map(({ path }) => pathText(path)).join('<br>')],
    ['To reconnect a server', client.reconnect.replace('<server>', 'NAME')],
  ];
  const known = facts.flatMap(([label, value]) => (value ? [[label, value]] : []));
  return [`## ${client.name}`, table(['Id', code(client.id)], known), client.notes.join(' ')]
    .filter(Boolean)
    .join('\n\n');
}

/** The text of docs/reference/clients.md. */
export function renderClientsPage(): string {
  const clients = builtinClients();
  const overview = clients.map(({ name, id, api, format, transports, tried }) => [
    name,
    code(id),
    api ? 'HTTP API' : format.toUpperCase(),
    transports.join(', '),
    tried ?? 'no',
  ]);
  return page(
    '# Clients',
    '<!-- Generated from plugins/clients/ by `npm run generate`. -->',
    `mcp-manager knows ${clients.length} AI clients. \`mcp-manager clients\` shows which of them it finds on your machine. ` +
      '[Another page](client-files.md) says how their files are read and changed, and [Descriptors](descriptors.md) how to add another.',
    "The last column is the version of the real client that was run against mcp-manager's files, on Linux. " +
      "The other descriptors are based on the clients' documentation and source code, and on what other tools report. " +
      'A client that has stdio can use the other transports through a relay.',
    table(['Client', 'Id', 'Format', 'Transports', 'Tried'], overview),
    'Below, `<APP>` is `$XDG_CONFIG_HOME` or `~/.config` on Linux, `~/Library/Application Support` on macOS and `%APPDATA%` on Windows. ' +
      'A path that starts with a variable applies when that is set. Within a scope, later files win. A missing row means that the fact is unknown or that the client has no such thing.',
    ...clients.map(clientSection),
  );
}
