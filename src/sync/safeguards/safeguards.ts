import { isDeepStrictEqual } from 'node:util';
import type { ClientDescriptor } from '../../../plugins/descriptor.ts';
import { resolvePathRule } from '../../../plugins/places.ts';
import type { ClientsReading } from '../../clients/discover.ts';
import type { ClientFile } from '../../clients/files.ts';
import { writtenArgv } from '../../clients/launch-view.ts';
import { Policies } from '../../clients/policy.ts';
import type { ClientReading } from '../../clients/read-client.ts';
import { sandboxSetting } from '../../clients/switches.ts';
import type { ClientEntry } from '../../core/client-entries.ts';
import { groupBy } from '../../core/group-by.ts';
import type { Machine } from '../../core/machine.ts';
import { startsLauncher } from '../../launcher/launcher.ts';
import { canonical, isWithin } from '../../system/folders.ts';
import { existingPaths } from '../../system/glob.ts';
import { trackingRepository } from '../../system/tracked.ts';
import { Declined, type EntryEditor, type Task } from '../engine/editor.ts';
import type { TargetFormat } from '../engine/target.ts';
import { type EntryChange, type EntryState, startsUs } from './change.ts';
import { mergeObstacle } from './merge.ts';
import { policyObstacle, twinObstacle } from './policy.ts';

/** Which files may get this machine's paths although they are copied to others: a project's own, or all. */
export type SyncedFiles = 'project' | 'all';

export const stateOf = (editor: EntryEditor): EntryState => ({ value: editor.value(), entry: editor.entry() });

function confinementObstacle({ reading, project, before, after: { entry } }: EntryChange): string | undefined {
  if (!entry || !startsUs(entry) || startsUs(before.entry)) return undefined;
  const { name } = reading.settings.client;
  if (entry.debugged) return `${name} attaches a debugger to its command, which would then be the relay.`;
  const setting = entry.sandboxed ? 'the entry' : sandboxSetting(reading.settings, project);
  return (
    setting && `${name} runs it in a sandbox or elsewhere, as ${setting} says, where our launcher is out of reach.`
  );
}

/** Judges each edit by what the clients that read the file would make of it. What worked before must work after. */
export class Safeguards {
  private readonly readers: Map<string, ClientFile[]>;
  private readonly wrapped = new Set<ClientDescriptor>();
  private readonly policies = new Map<ClientReading, Policies>();
  private readonly travel = new Map<string, string | undefined>();

  constructor(
    private readonly machine: Machine,
    private readonly reading: ClientsReading,
    private readonly synced?: SyncedFiles,
  ) {
    this.readers = groupBy(reading.files, ({ path }) => canonical(path));
  }

  /** The task, with its edit declined where it would do harm. */
  guard(task: Task): Task {
    return this.checking(task, (editor, changes) => {
      const [first] = changes;
      for (const change of changes) {
        const obstacle =
          confinementObstacle(change) ??
          mergeObstacle(change) ??
          policyObstacle(change, this.policiesOf(change.reading)) ??
          twinObstacle(change);
        if (obstacle) throw new Declined(change.before.entry && change.after.entry ? 'skipped' : 'refused', obstacle);
      }
      if (first && this.namesLauncher(first.after.entry) && !this.namesLauncher(first.before.entry))
        this.checkStaysHere(editor);
      for (const { file, before, after } of changes)
        if (startsUs(after.entry) && !startsUs(before.entry)) this.wrapped.add(file.client);
    });
  }

  /** Where each client that got our launcher as a new command may have a policy that we could not check. */
  get unreadPolicies(): string[] {
    return [...this.wrapped].flatMap(({ name, unreadPolicies }) =>
      unreadPolicies ? `${name}: ${unreadPolicies}` : [],
    );
  }

  /** For going back, which nothing stops but leaving a client unable to start. */
  guardReversal(task: Task): Task {
    return this.checking(task, (_editor, changes) => {
      const [obstacle] = changes.flatMap((change) => mergeObstacle(change, { onlyFatal: true }) ?? []);
      if (obstacle) throw new Declined('refused', obstacle);
    });
  }

  /** For an edit that is meant to change what starts. The client must still load it, and admit it. */
  guardEdit(task: Task): Task {
    return this.checking(task, (_editor, changes) => {
      for (const change of changes) {
        const obstacle =
          mergeObstacle(change, { onlyFatal: true }) ?? policyObstacle(change, this.policiesOf(change.reading));
        if (obstacle) throw new Declined('refused', obstacle);
      }
    });
  }

  /** How a file gets to the user's other machines, unless the user has asked for it to be changed all the same. */
  keptPortable(target: TargetFormat): string | undefined {
    const inProject = this.filesOf(target).some(({ path, project }) => project !== null && isWithin(path, project));
    const isAsked = this.synced === 'all' || (this.synced === 'project' && inProject);
    return isAsked ? undefined : this.travelOf(target);
  }

  private checking(task: Task, check: (editor: EntryEditor, changes: EntryChange[]) => void): Task {
    const run: Task['run'] = (editor) => {
      const before = stateOf(editor);
      const verb = task.run(editor);
      const after = stateOf(editor);
      if (isDeepStrictEqual(before.value, after.value)) return verb;
      const changes = this.filesOf(editor.target).flatMap((file) => {
        const reading = this.reading.readings.get(file.client.id);
        return reading
          ? { reading, file, name: editor.name, project: editor.project ?? file.project, before, after }
          : [];
      });
      check(editor, changes);
      return verb;
    };
    return { ...task, run };
  }

  /** The file as each client that reads it knows it. It need not exist yet. */
  private filesOf({ address, client, dialect }: TargetFormat): ClientFile[] {
    if (address.kind !== 'servers') return [];
    const rule = client.files.find(({ path }) => JSON.stringify(path) === address.rule);
    const unseen = rule?.scope === 'user' ? [{ client, rule, dialect, path: address.file, scope: rule.scope }] : [];
    return this.readers.get(canonical(address.file)) ?? unseen.map((file) => ({ ...file, project: null }));
  }

  private policiesOf(reading: ClientReading): Policies {
    const policies = this.policies.get(reading) ?? new Policies(reading.settings);
    this.policies.set(reading, policies);
    return policies;
  }

  private namesLauncher(entry: ClientEntry | undefined): boolean {
    return entry !== undefined && startsLauncher(this.machine, writtenArgv(entry));
  }

  private travelOf(target: TargetFormat): string | undefined {
    const { file } = target.address;
    if (this.travel.has(file)) return this.travel.get(file);
    const syncing = this.filesOf(target).find(({ rule }) => {
      const sign = rule.syncedIf && resolvePathRule(rule.syncedIf, this.machine);
      return sign !== undefined && existingPaths(sign).length > 0;
    });
    const repository = syncing ? undefined : trackingRepository(this.machine, file);
    const how = syncing ? `synced by ${syncing.client.name}` : repository && `tracked by git in ${repository}`;
    this.travel.set(file, how && `${file} is ${how}`);
    return this.travel.get(file);
  }

  private checkStaysHere(editor: EntryEditor): void {
    const travel = this.travelOf(editor.target);
    if (!travel) return;
    const problem = `${travel}, and the launcher's path exists only on this machine`;
    if (this.keptPortable(editor.target)) throw new Declined('skipped', `${problem}.`, { kind: 'include-synced' });
    editor.note(`${problem}. Do not share this change.`);
  }
}
