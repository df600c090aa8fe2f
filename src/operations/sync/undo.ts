import { accessSync, constants, existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { attempt } from '../../core/attempt.ts';
import type { ConfiguredServer } from '../../core/client-entries.ts';
import type { Context } from '../../servers/context.ts';
import { rememberLeftAlone } from '../../sync/adopt/new-servers.ts';
import { type ChangeName, changeText, nameOfChange } from '../../sync/engine/labels.ts';
import { type Change, isSameFile, openLedger, readLedger, writeLedger } from '../../sync/engine/ledger.ts';
import { type Notice, notice, type Plan, withNotices } from '../../sync/engine/plan.ts';
import type { TargetAddress } from '../../sync/engine/target.ts';
import { Safeguards } from '../../sync/safeguards/safeguards.ts';
import { type Reverted, undoJobs } from '../../sync/undo.ts';
import { updateTrash } from '../../sync/undo-trash.ts';
import { withOwnLock } from '../../system/locks.ts';
import { checkWritable, linkTarget } from '../../system/replace.ts';
import type { CopyEffect } from '../supervision/take-effect.ts';
import { followChanges } from './follow.ts';
import { type Prepared, prepare } from './request.ts';

export interface UndoRequest {
  write?: boolean;
  /** Keeps the change as it is, and only strikes it from the history. */
  skip?: boolean;
}

export interface UndoPlan extends Plan {
  /** Null where there was nothing to undo. */
  undoes: ChangeName | null;
  /** The change before that one. */
  earlier: ChangeName | null;
  /** `stalled`: some of it failed, and stays in the history. */
  outcome: 'undone' | 'stalled' | 'skipped';
  copies: CopyEffect[];
}

/** A plan, with what its callers need and its user must not see. */
export interface Undoing {
  plan: UndoPlan;
  change: Change | undefined;
  reverted: Reverted[];
}

async function reverse(
  context: Context,
  { reading, execute }: Prepared,
  change: Change | undefined,
  write: boolean,
): Promise<{ plan: Plan; reverted: Reverted[] }> {
  const seen = new Map<string, Reverted>();
  // An edit may run more than once.
  const see = (one: Reverted): void =>
    void seen.set(JSON.stringify([one.address.file, one.name, one.project, one.before.value]), one);
  const jobs = change ? undoJobs(context, change, new Safeguards(context, reading), see) : [];
  const plan = await execute('undo', () => jobs, { write });
  const hasChanged = ({ address, name }: Reverted): boolean =>
    plan.files.some(
      ({ file, entries }) => isSameFile(file, address.file) && entries.some((entry) => entry.name === name),
    );
  // A client's entry is judged by the inventory as it was, and this very undo may bring its server back.
  const back = plan.files
    .flatMap(({ client, entries }) => (client === null ? entries : []))
    .filter(({ verb }) => verb === 'restore');
  const isMoot = ({ ways = [] }: Notice): boolean =>
    ways.some((way) => way.kind === 'restore' && back.some(({ name }) => name === way.name));
  const notices = plan.notices.filter((item) => !isMoot(item));
  return { plan: { ...plan, notices }, reverted: [...seen.values()].filter(hasChanged) };
}

function isWritable({ kind, file }: TargetAddress): boolean {
  const check = (): boolean => {
    checkWritable(file);
    if (existsSync(file)) accessSync(dirname(linkTarget(file)), constants.W_OK);
    return true;
  };
  return kind === 'api' || attempt(check) === true;
}

/** Whether none of what is left of a change could be taken back now. */
async function isBlocked(context: Context, prepared: Prepared, change: Change): Promise<boolean> {
  const { notices } = (await reverse(context, prepared, change, false)).plan;
  const fails = ({ file }: TargetAddress): boolean =>
    notices.some((item) => item.kind === 'failed' && isSameFile(item.file ?? '', file));
  return change.files.every(({ address }) => fails(address) || !isWritable(address));
}

/** The latest change, unless an undo has failed on it and would fail again. It then waits, and blocks no other. */
async function nextInLine(
  context: Context,
  prepared: Prepared,
  history: readonly Change[],
): Promise<{ change: Change | undefined; notices: Notice[] }> {
  const notices: Notice[] = [];
  for (const change of history.toReversed()) {
    if (!change.stalled || !(await isBlocked(context, prepared, change))) return { change, notices };
    const files = [...new Set(change.files.map(({ address }) => address.file))].join(', ');
    const message = `The undo of ${changeText(nameOfChange(change))} still waits for ${files}. It is undone once that is mended.`;
    // Only the latest change can be given up.
    notices.push(notice('note', message, {}, ...(change === history.at(-1) ? [{ kind: 'skip-undo' } as const] : [])));
  }
  return { change: history.at(-1), notices: [] };
}

function revise(stateDir: string, { id }: Change, revised: (change: Change) => Change[]): void {
  const { ledger } = openLedger(stateDir);
  const history = ledger.history.flatMap((change) => (change.id === id ? revised(change) : change));
  writeLedger(stateDir, { ...ledger, history }, ledger);
}

function settleTrash(context: Context, { action }: Change, reverted: readonly Reverted[]): void {
  const back = reverted.flatMap(({ address, name, before, after }) =>
    action === 'remove' && before.value === undefined ? { address, name, value: after.value } : [],
  );
  const gone = reverted.flatMap(({ after, trashItem }) => (after.value === undefined && trashItem) || []);
  updateTrash(context, { back, gone });
}

/** To write, the caller holds our lock, and calls `afterUndo` once it has let go. */
export async function undoLatest(context: Context, { write = false, skip }: UndoRequest): Promise<Undoing> {
  const prepared = prepare(context, { write });
  const { history } = readLedger(context.stateDir).ledger;
  const { change, notices } = skip
    ? { change: history.at(-1), notices: [] as Notice[] }
    : await nextInLine(context, prepared, history);
  const { plan, reverted } = await reverse(context, prepared, skip ? undefined : change, write);
  if (write && change) settleTrash(context, change, reverted);
  const isStalled = plan.notices.some(({ kind }) => kind === 'failed');
  const isFinal = change?.files.length === 0;
  if (isFinal) notices.push(notice('note', 'It changed nothing that can be restored, so it only leaves the history.'));
  if (write && change && (skip || isFinal)) revise(context.stateDir, change, () => []);
  // On a full disk the mark fails too, and the plan must still be told.
  if (write && change && isStalled)
    attempt(() => revise(context.stateDir, change, (rest) => [{ ...rest, stalled: true }]));
  const { redactor } = prepared;
  const named = (one: Change | undefined): ChangeName | null => (one ? redactor.data(nameOfChange(one)) : null);
  const earlier = change && history[history.indexOf(change) - 1];
  const outcome = skip ? 'skipped' : isStalled ? 'stalled' : 'undone';
  return {
    plan: withNotices(
      { ...plan, undoes: named(change), earlier: named(earlier), outcome, copies: [] },
      redactor.data(notices),
    ),
    change,
    reverted,
  };
}

/** Has supervised servers take what was undone. */
export async function afterUndo(context: Context, { plan, change, reverted }: Undoing): Promise<UndoPlan> {
  const released = reverted.filter(({ before, after }) => before.entry?.supervised && !after.entry?.supervised);
  const wasReleased = (server: ConfiguredServer): boolean =>
    released.some(({ name, address }) => name === server.name && address.client === server.client);
  if (released.length > 0) await rememberLeftAlone(context, { servers: wasReleased });
  // A relay that is told of a removal stays off until it is told otherwise, which `apply` would not do.
  return { ...plan, copies: await followChanges(context, plan, reverted, { removes: change?.action === 'restore' }) };
}

/** Reverses the latest change of any kind, at the user's own word. Each call goes one further back. */
export async function undo(context: Context, request: UndoRequest): Promise<UndoPlan> {
  if (!request.write) return (await undoLatest(context, request)).plan;
  return afterUndo(context, await withOwnLock(context.stateDir, () => undoLatest(context, request)));
}
