// Supervising a server of a project's file from the client's private settings, so that the file stays as it is.
import type { ClientsReading } from '../../clients/discover.ts';
import { userFileOf } from '../../clients/files.ts';
import type { ConfiguredServer } from '../../core/client-entries.ts';
import { groupBy } from '../../core/group-by.ts';
import { type JsonPath, valueAt } from '../../core/json.ts';
import type { Machine } from '../../core/machine.ts';
import { FROM_PROJECT } from '../../core/run-arguments.ts';
import { Declined, type EntryEditor, editEntries, type Task } from '../engine/editor.ts';
import type { SyncJob } from '../engine/execute.ts';
import { type SyncTarget, serversTarget } from '../engine/target.ts';
import { stdioEntry, withLaunch, withoutLogin } from '../entries/launch-fields.ts';
import { projectKeyIn } from '../entries/project-key.ts';
import { relayArgv } from '../entries/relay-argv.ts';
import type { Safeguards } from '../safeguards/safeguards.ts';
import { rehearseAdoption, writtenValueOf } from './rehearse.ts';

/** Where a server's override goes. */
interface OverridePlace {
  target: SyncTarget;
  /** The section's key, with `<project>` in it. */
  key: readonly string[];
  /** The folder under which the client keeps the project's private settings. */
  project: string;
}

/** Undefined where the entry is not a project's, or its client has no private scope above that. */
export function overridePlaceOf(
  machine: Machine,
  { readings }: ClientsReading,
  { scope, client, project }: ConfiguredServer,
): OverridePlace | undefined {
  const settings = scope === 'project' ? readings.get(client)?.settings : undefined;
  const file = settings && userFileOf(machine, settings.client);
  const section = file?.dialect.sections.find(({ overridesProject }) => overridesProject);
  const [home] = settings?.governing(project ?? '') ?? [];
  return file && section && home
    ? { target: serversTarget(machine, file), key: section.key, project: home }
    : undefined;
}

/** Why an override would change what the client runs, if it would. */
export function overrideObstacle({ servers }: ClientsReading, server: ConfiguredServer): string | undefined {
  const { name, client, approved, enabled, overriddenBy, file } = server;
  if (!enabled) return 'It is switched off or rejected in its client.';
  if (!approved) return `Its client has not approved it. Approve ${file} there first.`;
  if (overriddenBy) return `Its client runs the namesake in ${overriddenBy.file} instead.`;
  const general = servers.find((other) => other.name === name && other.client === client && other.project === null);
  return (
    general && `An override would also hide its namesake in ${general.file}, wherever the project's does not apply.`
  );
}

/** Every check that adopting the entry itself would pass. Returns what the user should know of it. */
export const rehearseOverride = (
  machine: Machine,
  reading: ClientsReading,
  safeguards: Safeguards,
  server: ConfiguredServer,
  { target, key, project }: OverridePlace,
): string[] => {
  const path = [...key.with(key.indexOf('<project>'), project), server.name];
  return rehearseAdoption(machine, safeguards, target, {
    name: server.name,
    project,
    path,
    value: writtenValueOf(reading, server),
  });
};

function writeOverride(machine: Machine, editor: EntryEditor, path: JsonPath, followed: unknown): void {
  const { target, document, name } = editor;
  if (editor.slot()) throw new Declined('skipped', `${target.client.name} has a private entry of this name already.`);
  // It holds no command, since the launcher runs that by itself where it finds no Node, approved or not.
  const launch = stdioEntry(target.dialect, [...relayArgv(machine, target, name), FROM_PROJECT], {}, []);
  const fields = Object.entries(withLaunch(target.dialect, withoutLogin(followed), launch) ?? {});
  const withoutValues = fields.filter(([field]) => field !== target.dialect.entry.stdio.env);
  editor.track(document.set(path, Object.fromEntries(withoutValues)));
}

export function overrideJobs(
  machine: Machine,
  reading: ClientsReading,
  safeguards: Safeguards,
  servers: readonly ConfiguredServer[],
): SyncJob[] {
  const placed = servers.flatMap((server) => {
    const place = overridePlaceOf(machine, reading, server);
    return place ? { server, place } : [];
  });
  return [...groupBy(placed, ({ place }) => place.target.address.file).values()].flatMap((own) => {
    const target = own[0]?.place.target;
    if (!target) return [];
    const taskOf = (root: unknown, { server, place }: (typeof own)[number]): Task => {
      const at = place.key.indexOf('<project>');
      const project = projectKeyIn(valueAt(root, ...place.key.slice(0, at)), place.project);
      const run: Task['run'] = (editor) => {
        const remarks = rehearseOverride(machine, reading, safeguards, server, place);
        writeOverride(machine, editor, [...place.key.with(at, project), server.name], writtenValueOf(reading, server));
        editor.note(`${server.file} stays as it is. A private entry runs what that file says, while it is approved.`);
        for (const remark of remarks) editor.note(remark);
        return 'adopt';
      };
      return { name: server.name, project, run };
    };
    const edit: SyncJob['edit'] = (text) =>
      editEntries(target, text, (_entries, root) => own.map((one) => taskOf(root, one)));
    return { target, needsLauncher: true, edit };
  });
}
