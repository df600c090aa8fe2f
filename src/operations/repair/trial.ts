import { askRelay } from '../../control/client.ts';
import type { RelayStatus } from '../../control/protocol.ts';
import { UserError } from '../../core/errors.ts';
import { stringAt } from '../../core/json.ts';
import type { LaunchPatch } from '../../core/launch-patch.ts';
import { count } from '../../core/text.ts';
import { readSecretValues } from '../../inventory/secret-store.ts';
import { storeSecrets } from '../../inventory/secrets.ts';
import type { FailingLaunch } from '../../repair/candidate.ts';
import type { Context } from '../../servers/context.ts';
import type { Running } from '../../servers/copies/running.ts';
import type { KnownServer } from '../../servers/load.ts';
import { isProblem } from '../../sync/engine/plan.ts';
import { reconnectStep } from '../advice.ts';
import { examine } from '../diagnosis/examine.ts';
import { type ProbeLimits, probeKnown } from '../diagnosis/probe.ts';
import { patchServer } from '../inventory/patch-server.ts';
import { asOneChange } from '../sync/one-change.ts';
import { replaceSecret } from '../sync/replace-secret.ts';
import { failureOf, withPatch } from './failing.ts';

/** A server under repair, as it was found. */
export interface RepairSubject {
  context: Context;
  server: KnownServer;
  /** That of the copy which fails, where it has one. */
  relay: RelayStatus | undefined;
  running: Running;
  limits: ProbeLimits;
}

export type TrialResult = { proof: string; next: string[] } | { failure: Pick<FailingLaunch, 'diagnosis' | 'output'> };

/** The redacted diff of a patch. Throws a UserError where the entry cannot be changed. */
export async function patchEntry(
  { context, server }: Pick<RepairSubject, 'context' | 'server'>,
  patch: LaunchPatch | undefined,
  write: boolean,
): Promise<string> {
  if (!patch) return '';
  const { files, notices } = await patchServer(context, server, patch, { write });
  const problem = notices.find((notice) => isProblem(notice) || (files.length === 0 && notice.kind === 'skipped'));
  if (problem) throw new UserError(problem.message);
  return files.map(({ diff }) => diff).join('\n');
}

async function tryFreshCopy({ context, server, running, limits }: RepairSubject, patch = {}): Promise<TrialResult> {
  const examined = await examine(context, withPatch(server, patch), { ...running, copiesOf: () => [] }, limits);
  const { probe } = examined.evidence;
  if (!probe?.ok || examined.report.condition === 'broken') return { failure: await failureOf(context, examined) };
  const next = server.client === null ? [] : [reconnectStep(server.descriptor, server.name)];
  return { proof: `A fresh copy starts and answers, with ${count(probe.tools.length, 'tool')}.`, next };
}

/** Restarts the client's own copy and asks it for its tools. A string says why it would not take a changed entry. */
export async function tryClientsCopy(subject: RepairSubject, relay: RelayStatus): Promise<TrialResult | string> {
  const { context, server, running, limits } = subject;
  const { callsInFlight, state } = await askRelay(context, relay.relay, 'status', {});
  if (state === 'connected' && callsInFlight > 0) return 'Its copy has a call in hand, so it was not restarted.';
  const { status, unapplied } = await askRelay(context, relay.relay, 'restart', { force: true });
  if (unapplied !== undefined) return unapplied;
  const probe = await probeKnown(context, { ...server, relays: [status] }, running.known.redactor, limits);
  if (probe.diagnosis) return { failure: { diagnosis: probe.diagnosis, output: probe.stderr } };
  const tools = count(probe.tools.length, 'tool');
  return { proof: `Its client's copy was restarted and answers, with ${tools}. It needs no reconnect.`, next: [] };
}

/** The inventory keeps a key apart from its entry, and a wrong one must not stay there. */
async function takeBackSecrets(
  context: Context,
  before: Record<string, string>,
  patch: LaunchPatch | undefined,
): Promise<void> {
  const given = Object.values(patch?.env ?? {});
  for (const [name, value] of Object.entries(readSecretValues(context))) {
    const old = stringAt(before, name);
    if (old === value || !given.some((text) => text?.includes(value))) continue;
    if (old === undefined) await storeSecrets(context.stateDir, { [name]: undefined });
    else await replaceSecret(context, name, old);
  }
}

/**
 * Tries the server with a patch, which stays written only if it then answers. A relay has the client's real environment,
 * of which ours is only a likeness, so the trial is in the relay where there is one.
 */
export function tryPatch(
  subject: RepairSubject,
  patch: LaunchPatch | undefined,
  summary: string,
): Promise<TrialResult> {
  const { context, server, relay } = subject;
  return asOneChange(
    context,
    { action: 'repair', summary: `${server.name}: ${summary}` },
    async ({ takeBack, keep }) => {
      if (!relay) {
        const result = await tryFreshCopy(subject, patch);
        if ('proof' in result) await patchEntry(subject, patch, true).then(keep);
        return result;
      }
      let result: TrialResult | undefined;
      const secrets = readSecretValues(context);
      try {
        await patchEntry(subject, patch, true);
        const own = await tryClientsCopy(subject, relay);
        result = typeof own === 'string' ? await tryFreshCopy(subject, patch) : own;
        return typeof own === 'string' && 'proof' in result ? { ...result, next: [own, ...result.next] } : result;
      } finally {
        if (!result || 'failure' in result) {
          await takeBack();
          await takeBackSecrets(context, secrets, patch);
          // It goes back to its entry as that is again. Its client may have left meanwhile.
          await askRelay(context, relay.relay, 'restart', { force: false }).catch(() => {});
        } else await keep();
      }
    },
  );
}
