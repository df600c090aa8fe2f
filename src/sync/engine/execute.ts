import { readAndKeepConfig } from '../../config/state.ts';
import { messageOf } from '../../core/errors.ts';
import type { Machine } from '../../core/machine.ts';
import type { Redactor } from '../../core/redaction/redactor.ts';
import { redactedDiff } from '../../files/diff.ts';
import { installLauncher, launcherPath, launchersRuntime } from '../../launcher/launcher.ts';
import { withOwnLock } from '../../system/locks.ts';
import { checkOwner } from '../../system/owner.ts';
import { HistoryWriter, isExpected, type TargetEdit } from './history-writer.ts';
import { type Ledger, openLedger, readLedger } from './ledger.ts';
import { type Action, isProblem, type Notice, notice, type Plan, type PlannedFile } from './plan.ts';
import type { SyncTarget, TextTarget } from './target.ts';

export interface SyncJob<Target extends TextTarget = SyncTarget> extends TargetEdit {
  target: Target;
  /** The launcher is installed before any entry names it, and brought up to date even where no entry changes. */
  needsLauncher?: boolean;
  /** What there is to say whatever the text holds. */
  notices?: Notice[];
}

export interface SyncRun {
  action: Action;
  write: boolean;
  redactor: Redactor;
  /** Asks whether a preview may do something that starts servers. */
  mayStart(question: string): Promise<boolean>;
  /** Entries name the launcher already, and it is missing. */
  restoresLauncher?: boolean;
  /** For a caller that only counts. */
  withoutDiffs?: boolean;
  jobs(ledger: Ledger): SyncJob<TextTarget>[];
}

const UPGRADED = 'Clients now start this version of mcp-manager. Those that are running get it when you restart them.';

async function mayRun(run: SyncRun, job: SyncJob<TextTarget>, notices: Notice[]): Promise<boolean> {
  const { address, client } = job.target;
  if (run.write || address.kind !== 'api' || !client?.api?.listingStarts) return true;
  const effect = `Listing ${client.name}'s servers makes it start them`;
  if (await run.mayStart(`${effect}. List them?`)) return true;
  notices.push(notice('skipped', `${effect}, so it is not previewed without a yes.`, address));
  return false;
}

/** Adds what became of one job to the plan. A preview is the same with no writes. */
async function take(
  run: SyncRun,
  writer: HistoryWriter,
  job: SyncJob<TextTarget>,
  plan: Pick<Plan, 'files' | 'notices'>,
): Promise<void> {
  if (!(await mayRun(run, job, plan.notices))) return;
  const { address } = job.target;
  plan.notices.push(...(job.notices ?? []));
  try {
    await writer.change(job, ({ before, after, changed, backup }, { steps, notices }) => {
      plan.notices.push(...notices);
      if (!changed) return;
      const entries = steps.map(({ name, project, verb }) => ({ name, project, verb }));
      const diff = run.withoutDiffs ? '' : redactedDiff(address.file, before, after, run.redactor);
      plan.files.push({ file: address.file, client: address.client, entries, diff, backup });
    });
  } catch (error) {
    if (!isExpected(error)) throw error;
    plan.notices.push(notice('failed', messageOf(error), address));
  }
}

/** Previews or makes a change across targets. One that fails is reported, and the others go ahead. */
export async function executePlan(machine: Machine, run: SyncRun): Promise<Plan> {
  const work = async (): Promise<Plan> => {
    const { ledger, damaged } = (run.write ? openLedger : readLedger)(machine.stateDir);
    const files: PlannedFile[] = [];
    const said = damaged.map((file) =>
      notice('note', `${file} is damaged, so it is set aside and what it recorded is lost.`, { file }),
    );
    const jobs = run.jobs(ledger);
    if (run.write && (run.restoresLauncher || jobs.some(({ needsLauncher }) => needsLauncher))) {
      const runtime = launchersRuntime(machine);
      await installLauncher(machine);
      if (runtime !== undefined && runtime !== launchersRuntime(machine)) said.push(notice('note', UPGRADED));
    }
    if (run.restoresLauncher) {
      const entries = [{ name: 'launcher', project: null, verb: 'restore' } as const];
      files.push({ file: launcherPath(machine), client: null, entries, diff: '', backup: null });
    }
    const writer = new HistoryWriter(machine.stateDir, run.action, run.write, ledger);
    for (const job of jobs) await take(run, writer, job, { files, notices: said });
    if (run.write) readAndKeepConfig(machine.stateDir);
    const notices = said.map((item) => ({ ...item, message: run.redactor.text(item.message) }));
    return { action: run.action, written: run.write, ok: !notices.some(isProblem), files, notices };
  };
  if (run.write) checkOwner(machine.userHome);
  return run.write ? withOwnLock(machine.stateDir, work) : work();
}
