import { loadClients } from '../../clients/descriptors.ts';
import { loadSettings } from '../../config/load.ts';
import { parseDefinition } from '../../core/definition.ts';
import { unknownName } from '../../core/unknown-name.ts';
import type { Context } from '../../servers/context.ts';
import { checkKnown, idsOf } from '../../servers/select.ts';
import { GENERIC_CLIENT } from '../../sync/engine/generic-client.ts';
import { isProblem, type Notice } from '../../sync/engine/plan.ts';
import { exportDocument } from '../../sync/export.ts';

export interface ExportRequest {
  /** By default every enabled server. */
  names?: readonly string[];
  /** `json` for `mcpServers` JSON, or a client's id. */
  format?: string;
  /** Writes the values of secrets. Only the user may ask for it, and the text is then not redacted. */
  withSecrets?: boolean;
}

export interface Exported {
  format: string;
  ok: boolean;
  servers: string[];
  text: string;
  notices: Notice[];
}

const ALIASES = new Map([
  ['mcpservers', GENERIC_CLIENT.id],
  ['toml', 'codex'],
]);

/** The inventory as a config file in a client's format, without the relay. */
export function exportConfig(
  context: Context,
  { names = [], format = GENERIC_CLIENT.id, withSecrets = false }: ExportRequest,
): Exported {
  const clients = [GENERIC_CLIENT, ...loadClients(context).clients];
  const id = ALIASES.get(format.toLowerCase()) ?? format.toLowerCase();
  const client = clients.find((candidate) => candidate.id === id);
  if (!client) throw unknownName('format', format, idsOf(clients));
  const inventory = Object.entries(loadSettings(context).servers).filter(([, server]) => parseDefinition(server));
  const known = inventory.map(([name]) => name);
  checkKnown('inventory server', names, known);
  const chosen = inventory.filter(([name, { enabled }]) =>
    names.length > 0 ? names.includes(name) : enabled !== false,
  );
  // A client with an API has no file. Those that import one take plain JSON.
  const target = client.api ? GENERIC_CLIENT : client;
  const { text, names: servers, notices } = exportDocument(context, target, new Map(chosen), withSecrets);
  return { format: id, ok: !notices.some(isProblem), servers, text, notices };
}
