import { isDeepStrictEqual } from 'node:util';
import type { ConfiguredServer } from '../../../core/client-entries.ts';
import { UserError } from '../../../core/errors.ts';
import { isOlder } from '../../../launcher/age.ts';
import { launchersRuntime } from '../../../launcher/launcher.ts';
import { type Plan, unreadPoliciesText } from '../../../sync/engine/plan.ts';
import { installRoot } from '../../../system/bundles.ts';
import { reconnectStep } from '../../advice.ts';
import { adopt } from '../../sync/adopt.ts';
import type { SetupRepair } from '../setup-repair.ts';
import { checkWritten, sentences } from './outcome.ts';
import type { SetupSearch } from './search.ts';

interface AdoptOrder extends Pick<SetupRepair, 'kind'> {
  /** The folder whose project files may be changed. */
  project: string | undefined;
  summary(plan: Plan): string;
}

/** What `adopt` would do to this one entry, as a repair. None where it would leave the entry alone. */
export async function repairByAdopt(
  { context, running }: SetupSearch,
  server: ConfiguredServer,
  { kind, project, summary }: AdoptOrder,
): Promise<SetupRepair[]> {
  // `adopt` points the launcher at the install that runs it.
  const runtime = launchersRuntime(context);
  if (runtime && isOlder(installRoot(), runtime)) return [];
  const placeOf = ({ client, file, section, name }: ConfiguredServer): unknown => [client, file, section, name];
  const run = (write: boolean): Promise<Plan> =>
    adopt(context, { project, write }, (other) => isDeepStrictEqual(placeOf(other), placeOf(server)));
  const preview = await run(false).catch((error) => {
    if (error instanceof UserError) return undefined;
    throw error;
  });
  const diff = preview?.files.flatMap((file) => file.diff || []).join('\n');
  if (!preview?.ok || !diff) return [];
  const { name, client, isManager } = server;
  const descriptor = running.known.clients.find(({ id }) => id === client);
  const apply = async (): Promise<string | undefined> =>
    sentences(unreadPoliciesText(checkWritten(await run(true))), reconnectStep(descriptor, name));
  return [{ kind, names: isManager ? [] : [name], client, summary: summary(preview), diff, apply }];
}
