import type { ConfiguredServer } from '../../../core/client-entries.ts';
import { UserError } from '../../../core/errors.ts';
import { laterRuntime } from '../../../launcher/age.ts';
import { type Plan, unreadPoliciesText } from '../../../sync/engine/plan.ts';
import { adopt } from '../../sync/adopt.ts';
import type { SetupRepair } from '../setup-repair.ts';
import { checkWritten, reconnectAll, sentences } from './outcome.ts';
import type { SetupSearch } from './search.ts';

interface AdoptOrder extends Pick<SetupRepair, 'kind'> {
  /** The folder whose project files may be changed. */
  project: string | undefined;
  /** `names` are those of the entries that would change. */
  summary(names: readonly string[], plan: Plan): string;
}

/** What `adopt` would do to these entries of one client's file, as a repair. None where it would leave them alone. */
export async function repairByAdopt(
  { context, running }: SetupSearch,
  servers: readonly ConfiguredServer[],
  { kind, project, summary }: AdoptOrder,
): Promise<SetupRepair[]> {
  // `adopt` points the launcher at the install that runs it.
  if (laterRuntime(context)) return [];
  const placeOf = ({ client, file, section, name }: ConfiguredServer): string =>
    JSON.stringify([client, file, section, name]);
  const run = (chosen: readonly ConfiguredServer[], write: boolean): Promise<Plan> =>
    adopt(context, { project, write }, (other) => chosen.map(placeOf).includes(placeOf(other)));
  const preview = await run(servers, false).catch((error) => {
    if (error instanceof UserError) return undefined;
    throw error;
  });
  const steps = preview?.files.flatMap(({ entries }) => entries) ?? [];
  const changed = servers.filter(({ name, section, override }) =>
    steps.some((step) => step.name === name && step.project === (override ? override.section : section)),
  );
  const client = running.known.clients.find(({ id }) => id === changed[0]?.client);
  if (!preview || !client) return [];
  const all = [...new Set(changed.map(({ name }) => name))];
  return [
    {
      kind,
      names: all.filter((name) => changed.some((server) => server.name === name && !server.isManager)),
      client: client.id,
      summary: summary(all, preview),
      diff: preview.files.flatMap(({ diff }) => diff || []).join('\n'),
      apply: async () =>
        sentences(unreadPoliciesText(checkWritten(await run(changed, true))), reconnectAll(client, all)),
    },
  ];
}
