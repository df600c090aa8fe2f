import { codeOf, UserError } from '../../core/errors.ts';
import type { FileChange } from '../../files/change.ts';
import type { Outcome } from './editor.ts';
import { type ChangePart, type FileRecord, type Ledger, newChange, recorded, undone, writeLedger } from './ledger.ts';
import { openChange } from './open-change.ts';
import type { Action } from './plan.ts';
import type { TextTarget } from './target.ts';

/** An edit of one target. `edit` is pure: it runs for the preview, and again whenever the file changes under it. */
export interface TargetEdit {
  target: TextTarget;
  /** What the edit takes back. That leaves the history, and the edit does not enter it. */
  reverses?: ChangePart;
  edit(text: string | undefined): Outcome;
}

export const isExpected = (error: unknown): boolean => error instanceof UserError || codeOf(error) !== undefined;

/** Takes edits through the ledger and into their targets, as one change. To write, the caller holds our lock. */
export class HistoryWriter {
  private readonly open = openChange.getStore();
  private readonly head;

  constructor(
    private readonly stateDir: string,
    action: Action,
    private readonly write: boolean,
    private stored: Ledger,
  ) {
    this.head = this.open?.head ?? newChange({ action });
  }

  /** `landed` hears of the change before its last entry in the ledger, which may yet fail. */
  async change(
    { target, edit, reverses }: TargetEdit,
    landed?: (change: FileChange, outcome: Outcome) => void,
  ): Promise<FileChange> {
    const { address } = target;
    const start = this.stored;
    let record: FileRecord = { address, created: false, steps: [], claims: [] };
    let outcome: Outcome = { text: undefined, steps: [], claims: [], notices: [] };
    const ledgerWith = (hasLanded: boolean): Ledger =>
      reverses ? undone(start, reverses, record.claims, hasLanded) : recorded(start, this.head, record, hasLanded);
    const editAndAnnounce = (text: string | undefined): string | undefined => {
      outcome = edit(text);
      record = { address, created: text === undefined, steps: outcome.steps, claims: outcome.claims };
      if (outcome.text !== text) this.store(ledgerWith(false));
      return outcome.text;
    };
    const change = await target.change(editAndAnnounce, this.write).catch((error: unknown) => {
      // An API may have taken some of its changes.
      if (address.kind !== 'api' && isExpected(error)) this.withdraw(start);
      throw error;
    });
    if (this.write && change.changed && !reverses) this.open?.writes.push({ ...change, record });
    landed?.(change, outcome);
    this.store(ledgerWith(true));
    return change;
  }

  private store(ledger: Ledger): void {
    if (!this.write) return;
    writeLedger(this.stateDir, ledger, this.stored);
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
