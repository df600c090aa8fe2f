import { UserError } from '../../core/errors.ts';
import { findCandidates } from '../../repair/find.ts';
import type { Context } from '../../servers/context.ts';
import type { Examined } from '../diagnosis/examine.ts';
import { failingLaunch, failureOf } from './failing.ts';
import type { ProposedRepair } from './result.ts';
import { extended } from './search.ts';
import type { SetupRepair } from './setup-repair.ts';
import { needsStartConsent, START_UNAPPROVED } from './start-consent.ts';
import { patchEntry } from './trial.ts';

export const RESTART = { kind: 'restart', summary: "Restart its client's copy." };

/** Whether a relay holds a server that is down or stuck, for a cause that may have passed. */
export function mayRestart({ evidence: { copy }, diagnosis }: Examined): boolean {
  // A relay's own restarts have not cured a server that keeps crashing, though it answers after each.
  const keepsCrashing = copy?.fault?.source === 'event log';
  return !diagnosis.permanent && !keepsCrashing && ['failed', 'dropped', 'degraded'].includes(copy?.relay?.state ?? '');
}

export const isFor = ({ names, client }: SetupRepair, { report }: Examined): boolean =>
  names.includes(report.name) && (client === null || client === report.client);

export const proposalOf = ({ kind, summary, diff }: SetupRepair): ProposedRepair => ({
  kind,
  summary,
  diff,
  needs: [],
});

/** What `repair` would try first on a server's own launch. It changes nothing and starts no server. Unredacted. */
export async function proposeRepair(
  context: Context,
  examined: Examined,
  isNamed: boolean,
): Promise<ProposedRepair | null> {
  const { server, copy, otherCopies } = examined.evidence;
  if (needsStartConsent(context, server, copy ? [copy, ...otherCopies] : [], isNamed)) return START_UNAPPROVED;
  if (examined.report.condition !== 'broken') return null;
  const failing = failingLaunch(context, server, await failureOf(context, examined));
  for (const candidate of failing ? await findCandidates(failing) : []) {
    const { kind, summary, needs = [] } = candidate;
    try {
      const diff = await patchEntry({ context, server }, extended(undefined, candidate), false);
      return { kind, summary, diff, needs: [...needs] };
    } catch (error) {
      // Its entry is not ours to change.
      if (!(error instanceof UserError)) throw error;
    }
  }
  // A relay that tries again by itself has just shown that a restart does not help.
  const isRetrying = typeof copy?.relay?.retryInMs === 'number';
  return mayRestart(examined) && !isRetrying ? { ...RESTART, diff: '', needs: [] } : null;
}
