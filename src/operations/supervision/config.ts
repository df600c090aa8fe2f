import { readMarks } from '../../config/secrets-redactor.ts';
import { configFile } from '../../config/settings.ts';
import type { ConfiguredServer, FileProblem } from '../../core/client-entries.ts';
import type { DefinitionFields } from '../../core/definition.ts';
import { isReference, MASK, type Marks } from '../../core/redaction/redactor.ts';
import type { ServerIdentity, ServerSelector } from '../../core/servers.ts';
import type { Context } from '../../servers/context.ts';
import { type KnownServer, loadServers } from '../../servers/load.ts';
import { matchServers } from '../../servers/select.ts';

type SharedField = 'transport' | 'command' | 'args' | 'cwd' | 'url' | 'enabled' | 'approved' | 'supervised';

export interface ConfigRow extends ServerIdentity, Pick<ConfiguredServer, SharedField | 'overriddenBy'> {
  /** `inventory` is our own config; `command line` is a live relay that no file we know accounts for. */
  scope: ConfiguredServer['scope'] | 'inventory' | 'command line';
  file: string | null;
  /** Any value may be a secret, whatever its name, so only references and what the user marked plain are shown. */
  env: Record<string, string>;
  headers: Record<string, string>;
}

export interface ServerConfigs {
  servers: ConfigRow[];
  problems: FileProblem[];
}

function masked(marks: Marks, values: Readonly<Record<string, string>> = {}): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).map(([name, value]) => [
      name,
      value === '' || isReference(value) || marks.isPlain(name, value) ? value : MASK,
    ]),
  );
}

function rowOf(
  { name, client, project, configured, entry, definition, relays: [relay] }: KnownServer,
  stateDir: string,
): ConfigRow {
  const own = definition && entry;
  const marks = readMarks(stateDir);
  const source: DefinitionFields | ConfiguredServer | undefined = configured?.definition ?? configured ?? own;
  const { command = null, args = [], url = null, transport } = source ?? relay ?? {};
  return {
    name,
    client,
    project,
    scope: configured?.scope ?? (own ? 'inventory' : 'command line'),
    file: configured?.file ?? (own ? configFile(stateDir) : null),
    transport: transport ?? (url === null ? 'stdio' : 'http'),
    command,
    args,
    cwd: source?.cwd ?? null,
    url,
    env: masked(marks, source?.env),
    headers: masked(marks, source?.headers),
    enabled: (configured ?? own)?.enabled !== false,
    approved: configured?.approved ?? true,
    supervised: configured?.supervised ?? own?.supervise !== false,
    overriddenBy: configured?.overriddenBy ?? null,
  };
}

/** How each server, or each of one name, is defined and where. It starts nothing. */
export async function serverConfigs(context: Context, selector: Partial<ServerSelector> = {}): Promise<ServerConfigs> {
  const { servers, problems, redactor } = await loadServers(context);
  const chosen = matchServers(context, servers, selector);
  return { servers: redactor.data(chosen.map((server) => rowOf(server, context.stateDir))), problems };
}
