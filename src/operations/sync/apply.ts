import { isInstalled } from '../../clients/files.ts';
import { enabledHttpClients } from '../../clients/http-clients.ts';
import { loadSettings } from '../../config/load.ts';
import { parseDefinition } from '../../core/definition.ts';
import type { Settings } from '../../core/settings.ts';
import { unknownName } from '../../core/unknown-name.ts';
import type { Context } from '../../servers/context.ts';
import { checkKnown, idsOf, namesOf } from '../../servers/select.ts';
import type { ApplyOptions } from '../../sync/apply/apply.ts';
import { applyJobs } from '../../sync/apply/jobs.ts';
import { registerJob } from '../../sync/apply/register.ts';
import type { SyncRun } from '../../sync/engine/execute.ts';
import { type Notice, notice, type Plan, withNotices } from '../../sync/engine/plan.ts';
import { includes } from '../../sync/engine/selection.ts';
import { isMeantFor } from '../../sync/entries/desired.ts';
import { Safeguards } from '../../sync/safeguards/safeguards.ts';
import { lacksLauncher, type Prepared, prepare, type WrapRequest } from './request.ts';

export interface ApplyRequest extends WrapRequest {
  /** Overwrites our entries that were edited by hand, and a foreign entry that is named. */
  force?: boolean;
  overwrite?: ApplyOptions['overwrite'];
  /** Copies secrets into entries that are written without the relay. Only the user may ask for it. */
  withSecrets?: ApplyOptions['withSecrets'];
  withoutDiffs?: SyncRun['withoutDiffs'];
  /** Entries that count as in the inventory, so that a new server can be previewed. */
  pending?: Settings['servers'];
}

/** Clients that the inventory or the request names, but that cannot be written. */
function unreachableClients(
  context: Context,
  { reading, selection }: Prepared,
  inventory: Settings['servers'],
): Notice[] {
  const enabled = enabledHttpClients(context).map(({ client }) => client.id);
  const wishes = Object.entries(inventory)
    .filter(([name]) => includes(selection.names, name))
    .flatMap(([name, { clients = selection.clients }]) => clients.map((client) => ({ name, client })));
  return wishes.flatMap((wish) => {
    const client = reading.clients.find(({ id }) => id === wish.client);
    if (!includes(selection.clients, wish.client)) return [];
    if (!client) return notice('refused', unknownName('client', wish.client, idsOf(reading.clients)).message, wish);
    if (!client.api || enabled.includes(client.id)) return [];
    const message = `${client.name} is written through its API. Add it under \`httpClients\` in the config.`;
    return notice('refused', message, wish);
  });
}

/** Servers that are left out of a client because nothing there could hold them to their projects. */
function keptToProjects(context: Context, { reading, selection }: Prepared, inventory: Settings['servers']): Notice[] {
  const clients = reading.clients.filter(
    (client) => includes(selection.clients, client.id) && isInstalled(context, client),
  );
  const limited = Object.entries(inventory).filter(
    ([name, server]) => server.projects && parseDefinition(server) && includes(selection.names, name),
  );
  return limited.flatMap(([name, server]) =>
    clients
      .filter((client) => isMeantFor(client, { ...server, projects: undefined }) && !isMeantFor(client, server))
      .map(({ id }) =>
        notice('skipped', 'Without a relay, every project would get it, and it has `projects`.', { name, client: id }),
      ),
  );
}

/** Brings every client in step with the inventory, changing only the entries that are ours. */
export async function apply(context: Context, request: ApplyRequest): Promise<Plan> {
  const prepared = prepare(context, request);
  const { reading, selection, redactor, write } = prepared;
  const inventory = { ...loadSettings(context).servers, ...request.pending };
  for (const entry of Object.values(inventory)) redactor.learnFrom(entry);
  const apis = enabledHttpClients(context);
  const safeguards = new Safeguards(context, reading, request.synced);
  const jobs: SyncRun['jobs'] = (ledger) => {
    const applied = reading.servers.filter(({ wrapper }) => wrapper?.kind === 'inventory');
    const known = [...Object.keys(inventory), ...namesOf([...ledger.claims, ...applied])];
    checkKnown('inventory server', selection.names, known);
    return applyJobs(context, { ...request, ...selection, write, reading, inventory, apis, safeguards }, ledger);
  };
  const plan = await prepared.execute('apply', jobs, {
    restoresLauncher: lacksLauncher(context, reading),
    withoutDiffs: request.withoutDiffs,
  });
  return withNotices({ ...plan, unreadPolicies: safeguards.unreadPolicies }, [
    ...unreachableClients(context, prepared, inventory),
    ...keptToProjects(context, prepared, inventory),
  ]);
}

/** Adds mcp-manager's own MCP server to the chosen clients; by default to every installed one. */
export async function registerManager(
  context: Context,
  request: Pick<WrapRequest, 'clients' | 'write' | 'synced'>,
): Promise<Plan> {
  const { reading, selection, execute } = prepare(context, request);
  const chosen = reading.clients.filter((client) =>
    selection.clients.length > 0 ? selection.clients.includes(client.id) : isInstalled(context, client),
  );
  const safeguards = new Safeguards(context, reading, request.synced);
  const planned = chosen.map((client) => ({ client, job: registerJob(context, client, safeguards) }));
  const refusals = planned.flatMap(({ client, job }) =>
    job ? [] : notice('refused', `${client.name} has no file of servers here.`, { client: client.id }),
  );
  return withNotices(await execute('register', () => planned.flatMap(({ job }) => job ?? [])), refusals);
}
