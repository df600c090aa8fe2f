import type { ClientDescriptor } from '../../../plugins/descriptor.ts';
import type { ScopedEntry } from '../../../plugins/entries/read.ts';
import { userFileOf } from '../../clients/files.ts';
import { writtenArgv } from '../../clients/launch-view.ts';
import type { Machine } from '../../core/machine.ts';
import { startsLauncher } from '../../launcher/launcher.ts';
import { Declined, type EntryEditor, editEntries, type Task } from '../engine/editor.ts';
import type { SyncJob } from '../engine/execute.ts';
import type { Verb } from '../engine/plan.ts';
import { serversTarget } from '../engine/target.ts';
import { encoded } from '../entries/desired.ts';
import { managerArgv, starting } from '../entries/relay-argv.ts';
import type { Safeguards } from '../safeguards/safeguards.ts';

function register(machine: Machine, editor: EntryEditor, entries: readonly ScopedEntry[]): Verb {
  const manager = entries.find(({ isManager, project }) => isManager && !project);
  if (manager) {
    const isStable = startsLauncher(machine, writtenArgv(manager));
    throw new Declined('unchanged', `It is registered already${isStable ? '' : ` by hand, as "${manager.name}"`}.`);
  }
  if (editor.slot()) throw new Declined('conflict', 'The client has another server of this name. Rename that one.');
  editor.put(encoded(editor, starting(managerArgv(machine, editor.target))).value);
  return 'add';
}

/** Adds mcp-manager's own MCP server to a client. The entry is known by what it runs, so it needs no claim. */
export function registerJob(machine: Machine, client: ClientDescriptor, safeguards: Safeguards): SyncJob | undefined {
  const file = userFileOf(machine, client);
  if (!file) return undefined;
  const target = serversTarget(machine, file);
  const tasksIn = (entries: ScopedEntry[]): Task[] => [
    safeguards.guard({ name: 'mcp-manager', run: (editor) => register(machine, editor, entries) }),
  ];
  return { target, needsLauncher: true, edit: (text) => editEntries(target, text, tasksIn) };
}
