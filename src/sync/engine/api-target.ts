import { isDeepStrictEqual } from 'node:util';
import { type Dialect, dialectOf } from '../../../plugins/descriptor.ts';
import { readEntries } from '../../../plugins/entries/read.ts';
import { isEmpty } from '../../../plugins/formats/values.ts';
import type { HttpClient } from '../../clients/http-clients.ts';
import { writtenArgv } from '../../clients/launch-view.ts';
import type { ClientEntry } from '../../core/client-entries.ts';
import type { ServerDefinition } from '../../core/definition.ts';
import { messageOf, UserError } from '../../core/errors.ts';
import { type JsonObject, valueAt } from '../../core/json.ts';
import type { Machine } from '../../core/machine.ts';
import { writeBackup } from '../../system/backups.ts';
import { GENERIC_CLIENT } from './generic-client.ts';
import type { SyncTarget } from './target.ts';

const generic = dialectOf(GENERIC_CLIENT);
const DIALECT: Dialect = {
  ...generic,
  entry: { ...generic.entry, stdio: { ...generic.entry.stdio, cwd: undefined } },
  variables: { ...generic.variables, forms: [] },
};

/** What the client itself launches, relay included. */
function launchOf(entry: ClientEntry): ServerDefinition {
  const { transport, env, url, headers } = entry;
  const [program, ...rest] = writtenArgv(entry);
  if (program === undefined)
    return { transport: transport === 'sse' ? 'sse' : 'http', url: url ?? '', ...(!isEmpty(headers) && { headers }) };
  return {
    transport: 'stdio',
    command: program,
    ...(rest.length > 0 && { args: rest }),
    ...(!isEmpty(env) && { env }),
  };
}

function asJson(entry: ClientEntry): JsonObject {
  const { transport, ...launch } = launchOf(entry);
  return { type: transport === 'stdio' ? undefined : transport, ...launch, ...(!entry.enabled && { disabled: true }) };
}

async function send(api: HttpClient, before: unknown, after: unknown): Promise<void> {
  const entryIn = (document: unknown, name: string): unknown => valueAt(document, 'mcpServers', name);
  const names = [before, after].flatMap((document) => Object.keys(valueAt(document, 'mcpServers') ?? {}));
  const sent: string[] = [];
  for (const name of new Set(names)) {
    if (isDeepStrictEqual(entryIn(before, name), entryIn(after, name))) continue;
    const entry = readEntries(DIALECT, after).entries.find((candidate) => candidate.name === name);
    try {
      if (entry) await api.save(name, { ...launchOf(entry), enabled: entry.enabled });
      else await api.remove(name);
    } catch (error) {
      throw new UserError(
        `${messageOf(error)} It stopped at "${name}", having changed ${sent.join(', ') || 'nothing'}.`,
      );
    }
    sent.push(name);
  }
}

/** A client with an API instead of a file. Its list is edited as `mcpServers` JSON, and the differences are sent. */
export function apiTarget(machine: Machine, api: HttpClient): SyncTarget {
  const { client, url: file } = api;
  return {
    address: { kind: 'api', client: client.id, file },
    client,
    dialect: DIALECT,
    async change(edit, write) {
      const listed = { mcpServers: Object.fromEntries((await api.list()).map((entry) => [entry.name, asJson(entry)])) };
      const before = `${JSON.stringify(listed, null, 2)}\n`;
      const after = edit(before) ?? '{}';
      const changed = after !== before;
      const backup = write && changed ? writeBackup(machine.stateDir, `${client.id}.json`, before) : null;
      if (write) await send(api, listed, JSON.parse(after));
      return { file, before, after, changed, backup };
    },
  };
}
