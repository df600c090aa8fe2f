import { UserError } from '../../core/errors.ts';
import { shortHash } from '../../core/hash.ts';
import type { ServerSelector } from '../../core/servers.ts';
import type { Context } from '../../servers/context.ts';
import type { PinChange } from '../../servers/pins.ts';
import type { Plan } from '../../sync/engine/plan.ts';
import { withOwnLock } from '../../system/locks.ts';
import { acceptPins, pinChanges } from '../catalog/pins.ts';
import { adopt, release } from './adopt.ts';
import { type ApplyRequest, apply } from './apply.ts';
import { type ImportRequest, importServers } from './import.ts';
import { type UndoPlan, undo } from './undo.ts';

const ACTIONS = { adopt, release, apply, import: importServers, undo };

export interface ChangeRequest extends Pick<ApplyRequest, 'names' | 'clients' | 'project' | 'force'> {
  action: keyof typeof ACTIONS;
  document?: ImportRequest['document'];
  onlyNew?: boolean;
}

export interface Review {
  plan: Plan & Partial<UndoPlan>;
  /** Stands for what the plan changes. */
  seal: string;
  /** A write was refused, as it would not have been the one that was previewed. `plan` is the new preview. */
  outdated: boolean;
}

/** Without line numbers and unchanged lines, since clients rewrite other parts of their files all the time. */
export function sealOf({ action, files, undoes }: Review['plan']): string {
  const changedLines = (diff: string): string[] => diff.split('\n').filter((line) => /^[+-]/.test(line));
  return shortHash([action, undoes, files.map(({ file, entries, diff }) => [file, entries, changedLines(diff)])]);
}

export async function previewChange(context: Context, { action, ...request }: ChangeRequest): Promise<Review> {
  const plan = await ACTIONS[action](context, { ...request, write: false });
  return { plan, seal: sealOf(plan), outdated: false };
}

/** Makes a change only if it is still the one whose preview had this seal. */
export function writeChange(context: Context, request: ChangeRequest, seal: string): Promise<Review> {
  return withOwnLock(context.stateDir, async () => {
    const preview = await previewChange(context, request);
    if (preview.seal !== seal) return { ...preview, outdated: true };
    return { ...preview, plan: await ACTIONS[request.action](context, { ...request, write: true }) };
  });
}

/** Accepts a server's changed tools only if they still differ in just the way that was shown. */
export async function acceptShownPins(
  context: Context,
  selector: ServerSelector,
  shownDiff: string,
): Promise<PinChange[]> {
  if ((await pinChanges(context, selector)).some(({ diff }) => diff !== shownDiff)) {
    throw new UserError(
      `The tools of "${selector.name}" have changes besides those shown, so none was accepted. Look at its changes again.`,
    );
  }
  return acceptPins(context, selector);
}
