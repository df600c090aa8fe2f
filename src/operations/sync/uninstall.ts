import { loadSettings, loadSettingsInForce } from '../../config/load.ts';
import { messageOf, UserError } from '../../core/errors.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import { removeLauncher } from '../../launcher/launcher.ts';
import type { Context } from '../../servers/context.ts';
import { mentions } from '../../sync/engine/mentions.ts';
import { type Notice, notice, type Plan, withNotices } from '../../sync/engine/plan.ts';
import { type UninstallScope, uninstallJobs } from '../../sync/uninstall.ts';
import { withOwnLock } from '../../system/locks.ts';
import { type AutostartChange, turnAutostartOff } from '../supervision/autostart.ts';
import { brokenNotices, type Prepared, prepare } from './request.ts';

export interface UninstallPlan extends Plan {
  /** The secrets and variables whose values go into clients' files, which needs the user's yes. */
  copies: string[];
  launcherRemoved: boolean;
  /** The removal of the start entry, where there is one or its process runs. */
  autostart: AutostartChange | null;
}

/** An entry that cannot even be read, such as a masked unit, must not keep us from being removed. */
async function planAutostart(context: Context): Promise<{ autostart: AutostartChange | null; notices: Notice[] }> {
  try {
    const change = await turnAutostartOff(context, { write: false });
    return { autostart: change.diff || change.pid !== null ? change : null, notices: [] };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { autostart: null, notices: [notice('note', `Autostart is left as it is. ${messageOf(error)}`)] };
  }
}

/** A file that cannot be read may hide entries that need the launcher. */
function hidingEntries(prepared: Prepared): Notice[] {
  return brokenNotices(prepared).filter(({ file }) => file !== null && mentions(file, 'mcp-manager'));
}

/**
 * Makes every client work without mcp-manager, then removes autostart and the launcher. It changes nothing unless
 * all of that can be done. The inventory, secrets, logins and backups stay in the state folder.
 */
export async function uninstall(
  context: Context,
  { write = false, force }: { write?: boolean; force?: boolean },
): Promise<UninstallPlan> {
  const prepared = prepare(context, { write });
  let inventory: Map<string, InventoryEntry> | undefined;
  // Read on demand, so that a broken config cannot keep adopted entries from being released.
  const serverNamed = (name: string): InventoryEntry | undefined => {
    inventory ??= new Map(Object.entries(loadSettings(context).servers));
    const server = inventory.get(name);
    if (server) prepared.redactor.learnFrom(server);
    return server;
  };
  const inForce = new Map(Object.entries(loadSettingsInForce(context).settings.servers));
  const optionsFor = (name: string): InventoryEntry | undefined => inForce.get(name);
  const run = (writing: boolean, mayCopy: UninstallScope['mayCopy']): Promise<Plan> => {
    const scope = { ...prepared, serverNamed, optionsFor, force, mayCopy };
    return prepared.execute('uninstall', (ledger) => uninstallJobs(context, scope, ledger), { write: writing });
  };

  const needed = new Set<string>();
  const planned = await run(false, (copy) => needed.add(copy).has(copy));
  const copies = [...needed];
  const { autostart, notices } = await planAutostart(context);
  const preview = {
    ...withNotices(planned, [...hidingEntries(prepared), ...notices]),
    copies,
    launcherRemoved: false,
    autostart,
  };
  if (!write || !preview.ok) return preview;

  const question = `To keep working without mcp-manager, clients need copies of:\n${copies.join('\n')}\nWrite them?`;
  if (copies.length > 0 && (await context.confirm(question)) !== 'yes') {
    return withNotices(preview, [notice('refused', `It needs your yes (--yes) to copy ${copies.join('; ')}.`)]);
  }
  return withOwnLock(context.stateDir, async () => {
    const plan = withNotices(await run(true, (copy) => needed.has(copy)), notices);
    if (!plan.ok) return { ...plan, copies, launcherRemoved: false, autostart };
    const removed = autostart && (await turnAutostartOff(context, { write: true }));
    await removeLauncher(context);
    return { ...plan, copies, launcherRemoved: true, autostart: removed };
  });
}
