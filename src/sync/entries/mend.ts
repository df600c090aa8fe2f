// Supervised entries that came from another machine, or were copied under another name.
import { existsSync } from 'node:fs';
import { posix, win32 } from 'node:path';
import { writtenArgv } from '../../clients/launch-view.ts';
import type { ClientEntry, Wrapper } from '../../core/client-entries.ts';
import type { Machine } from '../../core/machine.ts';
import { launcherCommand, startsBatchFile } from '../../launcher/launcher.ts';
import type { EntryEditor } from '../engine/editor.ts';
import { managerArgv, relayArgv } from './relay-argv.ts';

/** The options that `relayArgv` and `managerArgv` write afresh. */
const MACHINE_OPTIONS = ['--client', '--home'];

/** Whether the entry names a launcher that is not ours and does not exist. */
export function hasDeadLauncher(machine: Machine, entry: ClientEntry): boolean {
  const argv = entry.wrapper || entry.isManager ? writtenArgv(entry) : [];
  const [program = ''] = argv;
  const isLauncher = /[\\/]bin[\\/]mcp-manager(?:\.cmd|-node\.exe)?$/.test(program);
  const isAbsolute = posix.isAbsolute(program) || win32.isAbsolute(program);
  // A folder's short name on Windows may have changed, as after a move to another disk.
  const isOurs = program === launcherCommand(machine)[0] || startsBatchFile(machine, argv);
  return isLauncher && isAbsolute && !isOurs && !existsSync(program);
}

function replaceArgv(editor: EntryEditor, { location }: ClientEntry, old: string[], argv: string[]): void {
  const { document } = editor;
  const list = location.args ?? location.command;
  if (location.command === null || list === null) return;
  const inCommand = location.args === null ? 0 : 1;
  if (inCommand > 0 && argv[0] !== old[0]) editor.track(document.set(location.command, argv[0]));
  editor.track(document.insertItems(list, 0, argv.slice(inCommand)));
  if (old.length > inCommand) editor.track(document.removeItems(list, argv.length - inCommand, old.length - inCommand));
}

/** The arguments after the launcher, its command and the server's name, without the options that belong to one machine. */
function optionsOf(argv: readonly string[], leading: readonly string[]): string[] {
  const rest = argv.slice(argv[0]?.endsWith('.exe') ? 2 : 1).filter((arg, index, all) => {
    const isOption = MACHINE_OPTIONS.some((option) => arg === option || arg.startsWith(`${option}=`));
    return !isOption && !MACHINE_OPTIONS.includes(all[index - 1] ?? '');
  });
  return leading.reduce((left, arg) => (left.includes(arg) ? left.toSpliced(left.indexOf(arg), 1) : left), rest);
}

/** Points an entry at this machine's launcher, and keeps its other options. */
export function useOurLauncher(machine: Machine, editor: EntryEditor, entry: ClientEntry): void {
  const { wrapper } = entry;
  const old = wrapper?.argv ?? writtenArgv(entry);
  const name = wrapper?.kind === 'inventory' ? wrapper.name : editor.name;
  const argv = wrapper
    ? [...relayArgv(machine, editor.target, name), ...optionsOf(old, ['run', wrapper.name])]
    : [...managerArgv(machine, editor.target), ...optionsOf(old, ['serve'])];
  replaceArgv(editor, entry, old, argv);
}

export function useOwnName(machine: Machine, editor: EntryEditor, entry: ClientEntry, wrapper: Wrapper): void {
  // This refuses a name that a relay cannot take.
  relayArgv(machine, editor.target, editor.name);
  const at = wrapper.argv.findIndex(
    (arg, index, all) =>
      arg === wrapper.name && index > all.indexOf('run') && !all[index - 1]?.match(/^--(?:client|home)$/),
  );
  replaceArgv(editor, entry, wrapper.argv, wrapper.argv.with(at, editor.name));
}
