import { randomUUID } from 'node:crypto';
import { readAndKeepConfig } from '../../config/state.ts';
import { codeOf, messageOf, UserError } from '../../core/errors.ts';
import type { Machine } from '../../core/machine.ts';
import type { Redactor } from '../../core/redaction/redactor.ts';
import { redactedDiff } from '../../files/diff.ts';
import { installLauncher, launcherPath } from '../../launcher/launcher.ts';
import { withOwnLock } from '../../system/locks.ts';
import { checkOwner } from '../../system/owner.ts';
import { rename } from '../../system/replace.ts';
import type { Outcome } from './editor.ts';
import { type Change, type FileRecord, type Ledger, readLedger, recorded, writeLedger } from './ledger.ts';
import { type Action, isProblem, type Notice, notice, type Plan, type PlannedFile } from './plan.ts';
import type { SyncTarget } from './target.ts';

/** The work on one target. `edit` is pure: it runs for the preview, and again whenever the file changes under it. */
export interface SyncJob {
  target: SyncTarget;
  /** The launcher is installed before any entry names it, and brought up to date even where no entry changes. */
  needsLauncher?: boolean;
  /** What there is to say whatever the text holds. */
  notices?: Notice[];
  edit(text: string | undefined): Outcome;
}

export interface SyncRun {
  action: Action;
  write: boolean;
  redactor: Redactor;
  /** Asks whether a preview may do something that starts servers. */
  mayStart(question: string): Promise<boolean>;
  /** Entries name the launcher already, and it is missing. */
  restoresLauncher?: boolean;
  jobs(ledger: Ledger): SyncJob[];
}

const isExpected = (error: unknown): boolean => error instanceof UserError || codeOf(error) !== undefined;

/** Takes jobs one by one through the ledger and into their targets. A preview is the same with no writes. */
class Runner {
  readonly files: PlannedFile[] = [];
  readonly notices: Notice[] = [];
  private readonly change: Omit<Change, 'files'>;

  constructor(
    private readonly machine: Machine,
    private readonly run: SyncRun,
    private stored: Ledger,
  ) {
    this.change = { id: randomUUID(), action: run.action, time: new Date().toISOString() };
  }

  async take(job: SyncJob): Promise<void> {
    const { address, client } = job.target;
    if (!this.run.write && address.kind === 'api' && client.api?.listingStarts) {
      const effect = `Listing ${client.name}'s servers makes it start them`;
      if (!(await this.run.mayStart(`${effect}. List them?`))) {
        this.notices.push(notice('skipped', `${effect}, so it is not previewed without a yes.`, address));
        return;
      }
    }
    this.notices.push(...(job.notices ?? []));
    const start = this.stored;
    const filesBefore = this.files.length;
    try {
      await this.attempt(job, start);
    } catch (error) {
      if (!isExpected(error)) throw error;
      this.notices.push(notice('failed', messageOf(error), address));
      // An API may have taken some of its changes.
      if (address.kind !== 'api' && this.files.length === filesBefore) this.withdraw(start);
    }
  }

  private async attempt({ target, edit }: SyncJob, start: Ledger): Promise<void> {
    const { address } = target;
    const { write, redactor } = this.run;
    let record: FileRecord = { address, created: false, steps: [], claims: [] };
    let notices: Notice[] = [];
    const editAndAnnounce = (text: string | undefined): string | undefined => {
      const outcome = edit(text);
      notices = outcome.notices;
      record = { address, created: text === undefined, steps: outcome.steps, claims: outcome.claims };
      if (outcome.text !== text) this.store(recorded(start, this.change, record, false));
      return outcome.text;
    };
    const { before, after, changed, backup } = await target.change(editAndAnnounce, write);
    this.notices.push(...notices);
    if (changed) {
      const entries = record.steps.map(({ name, project, verb }) => ({ name, project, verb }));
      const diff = redactedDiff(address.file, before, after, redactor);
      this.files.push({ file: address.file, client: address.client, entries, diff, backup });
    }
    this.store(recorded(start, this.change, record, true));
  }

  private store(ledger: Ledger): void {
    if (!this.run.write) return;
    writeLedger(this.machine.stateDir, ledger, this.stored);
    this.stored = ledger;
  }

  private withdraw(start: Ledger): void {
    try {
      this.store(start);
    } catch (error) {
      // What was announced is true of the unchanged file too.
      if (!isExpected(error)) throw error;
    }
  }
}

/** Previews or makes a change across targets. One that fails is reported, and the others go ahead. */
export async function executePlan(machine: Machine, run: SyncRun): Promise<Plan> {
  const work = async (): Promise<Plan> => {
    const { ledger, damaged } = readLedger(machine.stateDir);
    const runner = new Runner(machine, run, ledger);
    for (const file of damaged) {
      if (run.write) rename(file, `${file}.damaged`);
      runner.notices.push(
        notice('note', `${file} is damaged, so it is set aside and what it recorded is lost.`, { file }),
      );
    }
    const jobs = run.jobs(ledger);
    if (run.write && (run.restoresLauncher || jobs.some(({ needsLauncher }) => needsLauncher)))
      await installLauncher(machine);
    if (run.restoresLauncher) {
      const entries = [{ name: 'launcher', project: null, verb: 'restore' } as const];
      runner.files.push({ file: launcherPath(machine), client: null, entries, diff: '', backup: null });
    }
    for (const job of jobs) await runner.take(job);
    if (run.write) readAndKeepConfig(machine.stateDir);
    const notices = runner.notices.map((item) => ({ ...item, message: run.redactor.text(item.message) }));
    return { action: run.action, written: run.write, ok: !notices.some(isProblem), files: runner.files, notices };
  };
  if (run.write) checkOwner(machine.userHome);
  return run.write ? withOwnLock(machine.stateDir, work) : work();
}
