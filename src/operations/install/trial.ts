import { resolveLaunch } from '../../config/resolve.ts';
import { parseDefinition } from '../../core/definition.ts';
import { isSecretName, type Redactor } from '../../core/redaction/redactor.ts';
import type { Launch } from '../../core/servers.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import { probeLaunch } from '../../mcp-client/probe/launch.ts';
import type { Probed } from '../../mcp-client/probe/report.ts';
import { neededValues } from '../../repair/finders/variables.ts';
import type { Context } from '../../servers/context.ts';
import { addressOf } from '../../transports/net/address.ts';
import type { ProbeLimits } from '../diagnosis/probe.ts';
import { failingLaunch } from '../repair/failing.ts';

export interface InstallTrial extends Probed {
  launch: Launch;
  /** The variables, or the header, that it failed for want of. */
  lacks: string[];
  /** It is reached, and lists its tools only after the user has logged in. */
  needsLogin: boolean;
}

const KEEP_MS = 5 * 60_000;

/** For a front that sends a request again after each yes: the trial whose tools the user is looking at. */
export class PendingTrial {
  private kept: { key: string; trial: InstallTrial; timer: NodeJS.Timeout } | undefined;

  /** Only a good trial is kept, since the user mends what failed and tries again. */
  async of(subject: unknown, run: () => Promise<InstallTrial>): Promise<InstallTrial> {
    const key = JSON.stringify(subject);
    if (this.kept?.key === key) return this.kept.trial;
    const trial = await run();
    this.clear();
    if (trial.report.ok || trial.needsLogin)
      this.kept = { key, trial, timer: setTimeout(() => this.clear(), KEEP_MS).unref() };
    return trial;
  }

  clear(): void {
    clearTimeout(this.kept?.timer);
    this.kept = undefined;
  }
}

async function offersLogin({ env }: Context, launch: Parameters<typeof addressOf>[0]): Promise<boolean> {
  const [{ Network }, { discoverAuthority }] = await Promise.all([
    import('../../transports/net/network.ts'),
    import('../../transports/oauth/discover.ts'),
  ]);
  const network = new Network(env);
  const authority = await discoverAuthority(addressOf(launch), network).catch(() => undefined);
  await network.close();
  return authority?.metadata !== undefined;
}

/** Starts an entry that is written nowhere yet. Its own command runs, since a relay's way would leave records of it. */
export async function tryEntry(
  context: Context,
  name: string,
  entry: InventoryEntry,
  options: ProbeLimits & { redactor: Redactor },
): Promise<InstallTrial> {
  const { progress, signal } = context;
  const definition = parseDefinition(entry);
  const launch = resolveLaunch(definition, { ...context, onSecret: (secret) => options.redactor.learn([secret]) });
  progress(`${launch.transport === 'stdio' ? 'Starting' : 'Connecting to'} ${name}`);
  const probed = await probeLaunch(context, launch, {
    ...options,
    name,
    isTrial: true,
    progress,
    signal,
  });
  const { diagnosis, stderr } = probed.report;
  const trial = { ...probed, launch, lacks: [], needsLogin: false };
  if (!diagnosis) return trial;
  if (launch.transport !== 'stdio') {
    if (diagnosis.cause !== 'auth-required' || Object.keys(launch.headers).some(isSecretName)) return trial;
    return (await offersLogin(context, launch))
      ? { ...trial, needsLogin: true }
      : { ...trial, lacks: ['Authorization'] };
  }
  const server = { name, client: null, project: null, definition, relays: [] };
  const failing = failingLaunch(context, server, { diagnosis, output: stderr });
  const wanted = failing ? neededValues(failing).filter(({ kind }) => kind === 'missing-variable') : [];
  return { ...trial, lacks: wanted.flatMap(({ needs = [] }) => needs) };
}
