import { type ClientDescriptor, dialectOf } from '../../plugins/descriptor.ts';
import { readEntries } from '../../plugins/entries/read.ts';
import { type EntryDefinition, encodeServer } from '../../plugins/entries/write.ts';
import { ajean } from '../../plugins/http/ajean.ts';
import type { ApiCall } from '../../plugins/http/protocol.ts';
import { unsloth } from '../../plugins/http/unsloth.ts';
import { loadSettingsInForce } from '../config/load.ts';
import { resolveReferences } from '../config/resolve.ts';
import { redactorFor } from '../config/secrets-redactor.ts';
import type { ClientEntry } from '../core/client-entries.ts';
import { codeOf, messageOf, UserError } from '../core/errors.ts';
import { stringAt, tryParseJson } from '../core/json.ts';
import type { Machine } from '../core/machine.ts';
import { oneLine, truncate } from '../core/text.ts';
import { loadClients } from './descriptors.ts';

const PROTOCOLS = { ajean, unsloth };

const ANSWER_WAIT_MS = 10_000;

/** A client that keeps its servers in a database, which we reach only through its API. Each call throws a UserError. */
export interface HttpClient {
  client: ClientDescriptor;
  url: string;
  /** Where `client.api.listingStarts`, this and `save` make the client start every enabled server. */
  list(): Promise<ClientEntry[]>;
  save(name: string, definition: EntryDefinition): Promise<void>;
  remove(name: string): Promise<void>;
}

function caller(machine: Machine, client: ClientDescriptor, base: string, keyReference?: string): ApiCall {
  const { protocol, hostname } = new URL(base);
  const isPrivate = protocol === 'https:' || /^(?:localhost|127(?:\.\d+){3}|\[::1\])$/.test(hostname);
  const waitMs = ANSWER_WAIT_MS + (client.api?.listingStarts ? (client.startupLimitMs ?? 0) : 0);

  return async (method, path, body) => {
    if (!isPrivate) throw new UserError(`${client.name}: keys would travel in clear to ${hostname}. Use https.`);
    const key = keyReference && resolveReferences(keyReference, machine);
    const fail = (what: string): UserError =>
      new UserError(
        `${client.name} ${truncate(oneLine(redactorFor(machine, [{ headers: { authorization: key } }]).text(what)), 400)}`,
      );
    const { ok, status, text } = await fetch(base.replace(/\/$/, '') + path, {
      method,
      headers: { ...(key && { authorization: `Bearer ${key}` }), ...(body && { 'content-type': 'application/json' }) },
      body: body && JSON.stringify(body),
      redirect: 'manual',
      signal: AbortSignal.timeout(waitMs),
    })
      .then(async (response) => ({ ok: response.ok, status: response.status, text: await response.text() }))
      .catch((error: Error) => {
        throw fail(`did not answer at ${base} (${codeOf(error.cause) ?? messageOf(error)}). Is it running?`);
      });
    const answer = tryParseJson(text);
    if (status === 401) throw fail(`refused the key (HTTP 401). Set httpClients.${client.id}.key in the config.`);
    if (!ok)
      throw fail(
        `refused ${method} ${path} (HTTP ${status}): ${stringAt(answer, 'error') ?? stringAt(answer, 'detail') ?? text}`,
      );
    if (answer === undefined && status !== 204) throw fail(`did not answer ${path} with JSON. Is ${base} its address?`);
    return answer;
  };
}

/** The HTTP clients that the user has named under `httpClients` in the config. No other is ever called. */
export function enabledHttpClients(machine: Machine): HttpClient[] {
  const enabled = new Map(Object.entries(loadSettingsInForce(machine).settings.httpClients ?? {}));
  return loadClients(machine).clients.flatMap((client): HttpClient[] => {
    const access = enabled.get(client.id);
    if (!access || !client.api) return [];
    const url = access.url ?? client.api.url;
    const call = caller(machine, client, url, access.key);
    const protocol = PROTOCOLS[client.api.protocol];
    const list = async (): Promise<ClientEntry[]> => readEntries(dialectOf(client), await protocol.list(call)).entries;
    const save = async (name: string, definition: EntryDefinition): Promise<void> =>
      protocol.save(call, name, encodeServer(client, name, definition));
    return [{ client, url, list, save, remove: (name) => protocol.remove(call, name) }];
  });
}
