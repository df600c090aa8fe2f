import { configJsonSchema } from '../../src/config/schema.ts';
import { DEFAULT_SETTINGS } from '../../src/config/settings.ts';
import { isObject, stringAt, valueAt } from '../../src/core/json.ts';
import { code, GENERATED, page, plain, table } from './markdown.ts';
import { nameOf, propertiesOf, typeOf } from './schema.ts';

const INTRODUCTION = `The config is \`mcp-manager.config.json\` in the state folder: \`~/.mcp-manager\`, unless \`--home\` or \`MCP_MANAGER_HOME\` moves it.
The first run creates it without any setting, with a JSON Schema beside it for editors. Every key is optional, and comments and trailing commas are fine.
A key may appear only once, so merge an example's \`servers\` into the one that you have.

\`\`\`jsonc
{
  // Restart after 5 s, 15 s and 45 s, then give up until the next call.
  "restart": { "delaysMs": [5000, 15000, 45000], "maxFailures": 4 },
  "servers": {
    "files": { "command": "npx", "args": ["-y", "@modelcontextprotocol/server-filesystem", "/srv"] },
    // Without a command or URL, an entry only sets options for adopted servers of that name.
    "github": { "tools": { "deny": ["delete_*"] }, "pin": "enforce" }
  }
}
\`\`\`

A file of the same name in the working directory may set \`dashboardPort\` and nothing else, so that a cloned repository cannot make mcp-manager run anything.

[Supervision](supervision.md) explains the options of a server, and [Security](../internals/security.md#secrets) explains \`redact\`.

## References

The values of a server or a service may hold these references. They are filled in when it starts.

| Reference | Value |
| --- | --- |
| \`\${secret:NAME}\` | A stored secret |
| \`\${env:NAME}\`, \`\${env:NAME:-default}\` | An environment variable. Many clients pass on only a few, so \`apply\` asks the client for those that a server uses. |
| \`\${env:workspaceFolder}\`, \`\${env:workspaceFolderBasename}\` | The folder that the client has open, and its name. Only clients that have such a variable can get the server. |

## When an edit applies

Commands, tools and the dashboard read the file each time. A running server takes an edit as follows.

| Option | Applies |
| --- | --- |
| \`tools\`, \`pin\`, \`trace\`, \`enabled\`, and fewer \`projects\` | From the next call |
| \`lazy\`, \`history\`, and more \`projects\` | When the client next connects |
| \`clients\` | To \`mcp_call\` and the gateway at once, and to clients at the next \`apply\` |
| \`supervise\` | At the next \`apply\` |
| Everything else | When the server next starts, at the latest. \`restart NAME --force\` starts it now. |

## When the file is broken

The file is broken if it does not parse, or has an unknown key, a value of the wrong kind, a key that appears twice so that one value hides another, or a newer \`version\`.
A file that is missing or empty counts as broken if the last good one had servers. Write \`{}\` in it to start afresh.

- The last good config stays in force, also for relays that start meanwhile. mcp-manager saves a copy whenever it finds the file good.
- \`status\`, \`doctor\`, \`inventory\`, the dashboard and each relay's stderr name the fault.
- Commands that write from the config, such as \`adopt\`, \`apply\`, \`import\` and \`export\`, are refused. You can still replace or remove the faulty entry, and run \`release\` and \`undo\`.
- If no good config is known, the valid entries and sections apply. A server that the broken part names offers no tools, because that part may have hidden some.
  If the file cannot be read at all, that holds for every server.`;

const MAPS = [['servers'], ['servers', 'byProject'], ['services'], ['httpClients']];

function rowsOf(schema: unknown, path: readonly string[], isTop: boolean): string[][] {
  return propertiesOf(schema).flatMap(([name, property]) => {
    const isOverride = !isTop && (name === 'restart' || name === 'health');
    const fallback = isTop ? valueAt(DEFAULT_SETTINGS, ...path, name) : undefined;
    const defaults = isTop ? [fallback === undefined || isObject(fallback) ? '' : code(JSON.stringify(fallback))] : [];
    const row = [
      nameOf(name, schema, path.map((step) => `${step}.`).join('')),
      typeOf(property),
      ...defaults,
      plain(stringAt(property, 'description') ?? ''),
    ];
    return name === '$schema' ? [] : [row, ...(isOverride ? [] : rowsOf(property, [...path, name], isTop))];
  });
}

export function renderConfigurationPage(): string {
  const schema: unknown = JSON.parse(configJsonSchema());
  const entries = MAPS.flatMap((path) => {
    const entry = valueAt(schema, ...path.flatMap((key) => ['properties', key, 'additionalProperties']));
    return [`## Each entry of \`${path.at(-1)}\``, table(['Key', 'Type', 'Meaning'], rowsOf(entry, [], false))];
  });
  const keys = ['## Keys', table(['Key', 'Type', 'Default', 'Meaning'], rowsOf(schema, [], true))];
  return page('# Configuration', GENERATED, INTRODUCTION, ...keys, ...entries);
}
