import { enabledHttpClients } from '../../clients/http-clients.ts';
import { loadSettingsInForce } from '../../config/load.ts';
import type { Context } from '../../servers/context.ts';
import { serversFor } from '../../sync/apply/apply.ts';
import { readLedger } from '../../sync/engine/ledger.ts';
import { isProblem, type Notice, type Verb } from '../../sync/engine/plan.ts';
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

/** The preview of `apply`, entry by entry. It starts nothing. */
export async function unapplied(context: Context): Promise<Unapplied> {
  const { files, notices } = await apply({ ...context, confirm: async () => 'no' }, { withoutDiffs: true });
  const planned = files.flatMap(({ client, entries }) => entries.map(({ name, verb }) => ({ client, name, verb })));
  return {
    pending: [...planned, ...ofUnlistedClients(context)],
    leftOut: notices.filter((item) => item.name !== null && (isProblem(item) || item.kind === 'skipped')),
  };
}
