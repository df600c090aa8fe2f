import type { ClientsReading } from '../../clients/discover.ts';
import { readMarks } from '../../config/secrets-redactor.ts';
import type { ClientEntry, ConfiguredServer } from '../../core/client-entries.ts';
import type { Machine } from '../../core/machine.ts';
import { secretsIn } from '../../core/redaction/redactor.ts';
import { trackingRepository } from '../../system/tracked.ts';
import { Declined, type EntryEditor, editEntries, type Task } from '../engine/editor.ts';
import type { SyncJob } from '../engine/execute.ts';
import type { Verb } from '../engine/plan.ts';
import { eachEntryOnce, targetsOf } from '../engine/selection.ts';
import { definitionIn } from '../entries/definitions.ts';
import { Safeguards } from '../safeguards/safeguards.ts';

/** Work on one client's entry. */
export interface EntryEdit {
  server: ConfiguredServer;
  run(editor: EntryEditor): Verb;
}

/** Why an entry is not the user's to change, if it is not. */
export function foreignOwner({ scope, plugin, file }: ConfiguredServer): string | undefined {
  if (scope === 'system') return `It is in ${file}, which belongs to an administrator.`;
  if (scope !== 'plugin') return undefined;
  return `It belongs to the plugin ${plugin?.name ?? file}, whose next update would overwrite a change.`;
}

/** The repository through which others get a project's entry. */
export const sharingRepository = (machine: Machine, { scope, file }: ConfiguredServer): string | undefined =>
  scope === 'project' ? trackingRepository(machine, file) : undefined;

function taskFor(machine: Machine, { server, run }: EntryEdit): Task {
  const repository = sharingRepository(machine, server);
  const secretsOf = (entry: ClientEntry | undefined): string[] =>
    entry && repository ? secretsIn(definitionIn(machine, entry), readMarks(machine.stateDir)) : [];
  return {
    name: server.name,
    project: server.section,
    run(editor) {
      const owner = foreignOwner(server);
      if (owner) throw new Declined('refused', owner);
      const held = secretsOf(editor.entry());
      const verb = run(editor);
      if (!repository || editor.edits.length === 0) return verb;
      const tracked = `${server.file} is tracked by git in ${repository}`;
      if (secretsOf(editor.entry()).some((secret) => !held.includes(secret)))
        throw new Declined('refused', `${tracked}, so no secret is written to it. Refer to a variable instead.`);
      editor.note(`${tracked}. Commit this change only if it suits everyone there.`);
      return verb;
    },
  };
}

/** A job for each file that holds one of these entries. */
export function editJobs(machine: Machine, reading: ClientsReading, edits: readonly EntryEdit[]): SyncJob[] {
  const safeguards = new Safeguards(machine, reading);
  const servers = eachEntryOnce(edits.map(({ server }) => server));
  return targetsOf(machine, reading, servers).map((target) => {
    const own = edits.filter(({ server }) => servers.includes(server) && server.file === target.address.file);
    const tasks = own.map((edit) => safeguards.guardEdit(taskFor(machine, edit)));
    return { target, edit: (text) => editEntries(target, text, () => tasks) };
  });
}
