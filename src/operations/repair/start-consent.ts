// A project's entry whose approval we cannot see is started for a repair once the user has read its command and agreed.
import type { ServerSelector } from '../../core/servers.ts';
import { oneLine } from '../../core/text.ts';
import { launchText } from '../../inventory/launch-text.ts';
import type { Context } from '../../servers/context.ts';
import type { Copy } from '../../servers/copies/copy.ts';
import { findRunning } from '../../servers/copies/running.ts';
import { type KnownServer, loadServers } from '../../servers/load.ts';
import { callersServers, describeServer, filterServers, isApprovalUnseen } from '../../servers/select.ts';
import { reasonNotToProbe } from '../diagnosis/probe.ts';
import { refusalOf } from './consent.ts';
import { writtenLaunchOf } from './failing.ts';
import type { ProposedRepair, RepairReport } from './result.ts';

/** Even finding a repair may run the entry's own runtime, so none can be named before the yes. */
export const START_UNAPPROVED: ProposedRepair = {
  kind: 'start-unapproved',
  summary: 'Start it, once you have read its command and agreed, and look for a repair.',
  diff: '',
  needs: [],
};

/** Whether the user's yes is all that a repair of this server's launch would wait for. */
function lacksConsent(context: Context, server: KnownServer): boolean {
  const { configured } = server;
  if (!configured || !isApprovalUnseen(server) || !writtenLaunchOf(server)) return false;
  return !reasonNotToProbe(context, { ...server, configured: { ...configured, approved: true }, relays: [] });
}

/** Of these, a repair asks about one that is known to fail, and about one that was named and that no client runs. */
export function needsStartConsent(
  context: Context,
  server: KnownServer,
  copies: readonly Copy[],
  isNamed: boolean,
): boolean {
  const isUntried = isNamed && !copies.some(({ relay, isRunning }) => relay || isRunning);
  return (isUntried || copies.some(({ fault }) => fault)) && lacksConsent(context, server);
}

function runsText({ configured }: KnownServer): string {
  const { command, args, env, envFile, cwd, definition } = configured ?? {};
  const own = { command: command ?? '', args, env, envFile: envFile ?? undefined, cwd: cwd ?? undefined };
  return launchText(
    definition?.transport === 'stdio' ? { ...own, ...definition, env: { ...env, ...definition.env } } : own,
  );
}

/** A yes holds for the very words that were shown, and not for what the file says later. */
const consentKey = (server: KnownServer): string =>
  JSON.stringify([server.configured?.file, server.client, server.name, runsText(server)]);

/** Takes the entries that the user agreed to for approved, in this reading of the files only. */
export function applyStartConsent(servers: readonly KnownServer[], agreed: ReadonlySet<string> | undefined): void {
  for (const server of servers)
    if (server.configured?.approved === false && agreed?.has(consentKey(server))) server.configured.approved = true;
}

export async function askStartConsent(
  context: Context,
  scope: Partial<ServerSelector>,
): Promise<{ agreed: Set<string>; refusals: RepairReport[] }> {
  const [agreed, refusals] = [new Set<string>(), [] as RepairReport[]];
  const known = await loadServers(context);
  const matching = filterServers(context, known.servers, scope);
  if (!matching.some((server) => lacksConsent(context, server))) return { agreed, refusals };
  const meant = scope.name === undefined ? matching : callersServers(context, matching, { ...scope, name: scope.name });
  const running = await findRunning(context, known, meant);
  for (const server of meant) {
    if (!needsStartConsent(context, server, running.copiesOf(server), scope.name !== undefined)) continue;
    const { name, client, project, configured, descriptor } = server;
    const shown = (text: string): string => known.redactor.maskKnown(oneLine(text));
    const lines = [
      `It comes from ${configured?.file}, and we cannot see that ${descriptor?.name} has approved it.`,
      `It will run as you: ${runsText(server)}`,
    ].map(shown);
    const title = shown(`Start ${describeServer(server)} to repair it?`);
    const refusal = await refusalOf(context, { title, lines, diff: '', needs: [], yes: 'Start it' });
    if (!refusal) agreed.add(consentKey(server));
    else {
      const message = `${lines[0]} ${refusal.message}`;
      refusals.push({ name, client, project, outcome: refusal.outcome, message, steps: [], diff: '', next: [] });
    }
  }
  return { agreed, refusals };
}
