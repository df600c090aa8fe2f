import { loadSettings } from '../../config/load.ts';
import { parseDefinition } from '../../core/definition.ts';
import { unknownName } from '../../core/unknown-name.ts';
import type { Context } from '../../servers/context.ts';
import { checkKnown, idsOf, namesOf } from '../../servers/select.ts';
import { GENERIC_CLIENT } from '../../sync/engine/generic-client.ts';
import { isProblem, type Notice } from '../../sync/engine/plan.ts';
import { exportDocument } from '../../sync/export.ts';
import { chooseExports } from '../../sync/export-choice.ts';
import { choosePortable } from '../../sync/portable/choice.ts';
import { OWN_FORMAT } from '../../sync/portable/document.ts';
import { portableDocument } from '../../sync/portable/export.ts';
import { brokenNotices, prepare } from './request.ts';

export interface ExportRequest {
  /** By default every enabled server. */
  names?: readonly string[];
  /** Only the servers that this client has. */
  client?: string;
  /** `json` for `mcpServers` JSON, `mcp-manager` for our own, or a client's id. */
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

/** The inventory's servers and every client's own, as a client's config file without the relay, or in our own format. */
export function exportConfig(
  context: Context,
  { names = [], client: only, format = GENERIC_CLIENT.id, withSecrets = false }: ExportRequest,
): Exported {
  const prepared = prepare(context, { project: context.caller.project });
  const { reading, redactor } = prepared;
  const clients = [GENERIC_CLIENT, ...reading.clients];
  const id = ALIASES.get(format.toLowerCase()) ?? format.toLowerCase();
  const client = clients.find((candidate) => candidate.id === id);
  if (!client && id !== OWN_FORMAT) throw unknownName('format', format, [OWN_FORMAT, ...idsOf(clients)]);
  if (only !== undefined) checkKnown('client', [only], idsOf(reading.clients));
  const { servers: inventory, services } = loadSettings(context);
  const defined = Object.keys(inventory).filter((name) => !client || parseDefinition(inventory[name]));
  checkKnown('server', names, [...new Set([...defined, ...namesOf(reading.servers)])]);
  const choice = (client ? chooseExports : choosePortable)(context, {
    inventory,
    servers: reading.servers,
    names,
    client: only,
  });
  // A client with an API has no file. Those that import one take plain JSON.
  const {
    text,
    names: servers,
    ...written
  } = client
    ? exportDocument(context, client.api ? GENERIC_CLIENT : client, choice.chosen, withSecrets)
    : portableDocument(context, choice.chosen, { services, redactor, withSecrets });
  const unread = brokenNotices(prepared).map((item): Notice => ({ ...item, kind: 'skipped' }));
  const notices = redactor.data([...written.notices, ...choice.notices, ...unread]);
  return { format: id, ok: !notices.some(isProblem), servers, text, notices };
}
