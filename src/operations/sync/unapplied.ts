import { join } from 'node:path';
import type { ClientDescriptor } from '../../../plugins/descriptor.ts';
import { resolvePathRule } from '../../../plugins/places.ts';
import { readClients } from '../../clients/discover.ts';
import { filesInScope, isInstalled } from '../../clients/files.ts';
import { enabledHttpClients } from '../../clients/http-clients.ts';
import { loadSettingsInForce } from '../../config/load.ts';
import { secretsFile } from '../../config/secrets.ts';
import { configFile } from '../../config/settings.ts';
import { launcherPath } from '../../launcher/launcher.ts';
import type { Context } from '../../servers/context.ts';
import { serversFor } from '../../sync/apply/apply.ts';
import { INSTRUCTIONS } from '../../sync/apply/instructions.ts';
import { claimsFile, readLedger } from '../../sync/engine/ledger.ts';
import { isProblem, type Notice, type Verb } from '../../sync/engine/plan.ts';
import { stampOf } from '../../system/disk.ts';
import { apply } from './apply.ts';

export interface Pending {
  /** Null for our launcher. */
  client: string | null;
  name: string;
  verb: Verb;
}

export interface Unapplied {
  /** What `apply` would change. */
  pending: Pending[];
  /** The entries that it would leave out of step. A file that cannot be read is none of them. */
  leftOut: Notice[];
}

/** A client that starts its servers when they are listed has no preview, so what we wrote stands for what it has. */
function ofUnlistedClients(context: Context): Pending[] {
  const unlisted = enabledHttpClients(context).filter(({ client }) => client.api?.listingStarts);
  return unlisted.flatMap(({ client }) => {
    const desired = [...serversFor(loadSettingsInForce(context).settings.servers, client).keys()];
    const { claims } = readLedger(context.stateDir).ledger;
    const written = claims.flatMap(({ address, name }) => (address.client === client.id ? name : []));
    const lacking = (names: string[], from: string[], verb: Verb): Pending[] =>
      names.flatMap((name) => (from.includes(name) ? [] : { client: client.id, name, verb }));
    return [...lacking(desired, written, 'add'), ...lacking(written, desired, 'remove')];
  });
}

async function preview(context: Context): Promise<Unapplied> {
  const { files, notices } = await apply({ ...context, confirm: async () => 'no' }, { withoutDiffs: true });
  const planned = files.flatMap(({ client, entries }) => entries.map(({ name, verb }) => ({ client, name, verb })));
  return {
    pending: [...planned, ...ofUnlistedClients(context)],
    leftOut: notices.filter((item) => item.name !== null && (isProblem(item) || item.kind === 'skipped')),
  };
}

/** For what no stamp tells: a policy, a file that git begins to track, a client with an API. */
const MAX_AGE_MS = 30_000;

/** Changes with the settings and with every file that `apply` writes or copies from. */
function inputsOf(context: Context, clients: readonly ClientDescriptor[]): string {
  const { stateDir } = context;
  const theirs = clients.flatMap((client) => [
    ...filesInScope(context, client, 'user').map(({ path }) => path),
    (client.instructions && resolvePathRule(client.instructions, context)) || '',
  ]);
  const ours = [
    configFile(stateDir),
    claimsFile(stateDir),
    secretsFile(stateDir),
    join(stateDir, INSTRUCTIONS),
    launcherPath(context),
  ];
  const installed = clients.map((client) => isInstalled(context, client));
  return JSON.stringify([stateDir, context.cwd, installed, [...ours, ...theirs].map(stampOf)]);
}

let latest: { clients: ClientDescriptor[]; inputs: string; at: number; result: Unapplied } | undefined;

/** The preview of `apply`, entry by entry. A page polls it, so it is made again only when its inputs have changed. */
export async function unapplied(context: Context): Promise<Unapplied> {
  const at = performance.now();
  if (latest && at - latest.at < MAX_AGE_MS && latest.inputs === inputsOf(context, latest.clients))
    return latest.result;
  const { clients } = readClients(context);
  const inputs = inputsOf(context, clients);
  latest = { clients: [...clients], inputs, at, result: await preview(context) };
  return latest.result;
}
