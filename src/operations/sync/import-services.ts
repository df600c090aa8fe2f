import { openDocument } from '../../../plugins/formats/index.ts';
import { loadSettings, prepareStateDir } from '../../config/load.ts';
import { configFile } from '../../config/settings.ts';
import type { InventoryEntry, Settings } from '../../core/settings.ts';
import type { Context } from '../../servers/context.ts';
import type { Plan } from '../../sync/engine/plan.ts';
import { servicesFor } from '../../sync/portable/document.ts';
import { changeWholeFile } from './one-change.ts';

/** Those of a document's services that these entries need and the config lacks. One that it has is never replaced. */
export function newServices(
  context: Context,
  entries: readonly InventoryEntry[],
  offered: Settings['services'],
): Settings['services'] {
  const { services } = loadSettings(context);
  const needed = Object.entries(servicesFor(entries, { ...offered, ...services }));
  return Object.fromEntries(needed.filter(([name]) => !Object.hasOwn(services, name)));
}

export async function addServices(
  context: Context,
  services: Settings['services'],
  write: boolean,
): Promise<Pick<Plan, 'files' | 'notices'>> {
  const names = Object.keys(services);
  if (names.length === 0) return { files: [], notices: [] };
  if (write) prepareStateDir(context.stateDir);
  const edit = (text: string): string => {
    const config = openDocument('json', text);
    for (const name of names) config.set(['services', name], services[name]);
    return config.text;
  };
  const { files, notices } = await changeWholeFile(
    context,
    { file: configFile(context.stateDir), client: null, edit },
    { write },
  );
  const entries = names.map((name) => ({ name: `service ${name}`, project: null, verb: 'add' as const }));
  return { files: files.map((file) => ({ ...file, entries })), notices };
}
