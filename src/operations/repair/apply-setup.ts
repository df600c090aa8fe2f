import { messageOf, UserError } from '../../core/errors.ts';
import { oneLine } from '../../core/text.ts';
import type { Context } from '../../servers/context.ts';
import { asOneChange } from '../sync/one-change.ts';
import { refusalOf } from './consent.ts';
import { type Examination, type LookOptions, look, type RepairScope } from './look.ts';
import { lookAtKnownFaults } from './offers.ts';
import { isFor } from './propose.ts';
import type { RepairReport, RepairStep } from './result.ts';
import { findSetupRepairs } from './setup/find.ts';
import type { SetupRepair } from './setup-repair.ts';

/** One repair of a set-up may bring another to light, as when a file parses again. */
const MAX_SETUP_ROUNDS = 20;

async function applySetupRepair(context: Context, repair: SetupRepair): Promise<RepairReport> {
  const { kind, summary, diff, names, client } = repair;
  const about = { name: names.length === 1 ? (names[0] ?? null) : null, client, project: null, diff, next: [] };
  const step = (outcome: RepairStep['outcome']): RepairStep[] => [{ kind, summary, outcome, reason: null }];
  const refusal = await refusalOf(context, { title: 'Make this repair?', lines: [oneLine(summary)], diff, needs: [] });
  if (refusal) return { ...about, ...refusal, steps: step('not-tried') };
  return asOneChange(context, { action: 'repair', summary }, async ({ takeBack, keep }) => {
    try {
      const next = await repair.apply();
      await keep();
      return { ...about, outcome: 'repaired', message: '', steps: step('kept'), next: next ? [next] : [] };
    } catch (error) {
      await takeBack();
      if (!(error instanceof UserError)) throw error;
      return { ...about, outcome: 'not-repaired', message: messageOf(error), steps: step('taken-back'), diff: '' };
    }
  });
}

/** Makes the repair of the set-up that was offered with this summary, if it is still called for. It starts no server. */
export async function repairOneOfSetup(context: Context, summary: string): Promise<RepairReport[]> {
  const seen = await lookAtKnownFaults(context);
  const repair = (await findSetupRepairs(context, seen, {})).find((one) => one.summary === summary);
  return repair ? [seen.running.known.redactor.data(await applySetupRepair(context, repair))] : [];
}

/** Makes the repairs of clients' files, processes and our launcher. It looks again after each that changes anything. */
export async function repairSetup(
  context: Context,
  scope: RepairScope,
  limits: LookOptions,
): Promise<Examination & { reports: RepairReport[]; made: SetupRepair[] }> {
  const [reports, offered, made] = [[] as RepairReport[], new Set<string>(), [] as SetupRepair[]];
  let seen = await look(context, scope, limits);
  while (offered.size < MAX_SETUP_ROUNDS) {
    const repair = (await findSetupRepairs(context, seen, scope)).find(({ summary }) => !offered.has(summary));
    if (!repair) break;
    offered.add(repair.summary);
    const report = await applySetupRepair(context, repair);
    reports.push(report);
    if (report.outcome !== 'repaired') continue;
    made.push(repair);
    const sound = seen.examined.filter((it) => it.report.condition !== 'broken' && !isFor(repair, it));
    seen = await look(context, scope, limits, sound);
  }
  return { ...seen, reports, made };
}
