import type { ClientDescriptor } from '../../../plugins/descriptor.ts';
import { readClients } from '../../clients/discover.ts';
import { isInstalled, userFileOf } from '../../clients/files.ts';
import { enabledHttpClients } from '../../clients/http-clients.ts';
import { redactorFor } from '../../config/secrets-redactor.ts';
import type { FileProblem, Scope } from '../../core/client-entries.ts';
import { groupBy } from '../../core/group-by.ts';
import type { Context } from '../../servers/context.ts';

export interface ClientRow extends Pick<ClientDescriptor, 'id' | 'name' | 'transports' | 'reconnect' | 'notes'> {
  /** For an HTTP client, whether the user has enabled it. */
  installed: boolean;
  /** Where user-level servers are written, whether or not the file exists yet. */
  userFile: string | null;
  /** The address of a client that is managed through its API. */
  api: string | null;
  /** The version of the real client that the descriptor was tried against. */
  tried: string | null;
  files: { file: string; scope: Scope; servers: number; problems: string[] }[];
}

/** Every known client, with the files found for it. It calls no HTTP client. */
export function listClients(context: Context): { clients: ClientRow[]; problems: FileProblem[] } {
  const reading = readClients(context);
  const redactor = redactorFor(context, reading.servers);
  const problems = reading.problems.map(({ file, message }) => ({ file, message: redactor.text(message) }));
  const addresses = new Map(enabledHttpClients(context).map(({ client, url }) => [client.id, redactor.text(url)]));
  const serversIn = groupBy(reading.servers, ({ file }) => file);

  const clients = reading.clients.map((client) => ({
    id: client.id,
    name: client.name,
    installed: addresses.has(client.id) || isInstalled(context, client),
    userFile: userFileOf(context, client)?.path ?? null,
    api: addresses.get(client.id) ?? client.api?.url ?? null,
    transports: client.transports,
    tried: client.tried ?? null,
    reconnect: client.reconnect,
    notes: client.notes,
    files: reading.files
      .filter((file) => file.client === client)
      .map(({ path, scope }) => ({
        file: path,
        scope,
        servers: serversIn.get(path)?.length ?? 0,
        problems: problems.flatMap(({ file, message }) => (file === path ? [message] : [])),
      })),
  }));
  return { clients, problems };
}
