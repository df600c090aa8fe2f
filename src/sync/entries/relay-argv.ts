import { wouldExpand } from '../../../plugins/variables.ts';
import { defaultStateDir, homeArgs } from '../../config/paths.ts';
import type { ClientEntry } from '../../core/client-entries.ts';
import type { StdioDefinition } from '../../core/definition.ts';
import type { Machine } from '../../core/machine.ts';
import { launcherCommand, startsLauncher } from '../../launcher/launcher.ts';
import { Declined } from '../engine/editor.ts';
import type { TargetFormat } from '../engine/target.ts';

export type Argv = [command: string, ...args: string[]];

export const starting = ([command, ...args]: Argv): StdioDefinition => ({ transport: 'stdio', command, args });

/** Clients strip MCP_MANAGER_HOME, so an entry says where the state is. */
function launcherArgv(machine: Machine, { client, dialect }: TargetFormat, argv: readonly string[]): Argv {
  const [launcher, ...first] = launcherCommand(machine);
  if (!dialect.entry.stdio.spacesInCommand && /\s/.test(launcher)) {
    throw new Declined('refused', `${client.name} allows no spaces in a command. Use a --home without any.`);
  }
  const args = [...first, ...argv, ...homeArgs(machine)];
  const altered = [launcher, ...args].find((arg) => wouldExpand(arg, dialect.variables, 'args'));
  if (altered) throw new Declined('refused', `${client.name} would take part of "${altered}" for a variable.`);
  return [launcher, ...args];
}

/** `<launcher> run NAME …`, up to where the server's own command begins. */
export function relayArgv(machine: Machine, target: TargetFormat, name: string): Argv {
  if (name === '' || name.startsWith('-')) {
    throw new Declined('refused', 'The relay cannot take a name that is empty or starts with a dash. Rename it.');
  }
  return launcherArgv(machine, target, ['run', name, '--client', target.client.id]);
}

export function managerArgv(machine: Machine, target: TargetFormat): Argv {
  return launcherArgv(machine, target, ['serve', '--client', target.client.id]);
}

/** Whether the entry runs a relay on this state folder, rather than on another. */
export function usesOurStateDir(machine: Machine, { wrapper }: ClientEntry): boolean {
  if (!wrapper) return false;
  return (
    startsLauncher(machine, wrapper.argv) ||
    (wrapper.stateDir ?? defaultStateDir(machine.userHome)) === machine.stateDir
  );
}
