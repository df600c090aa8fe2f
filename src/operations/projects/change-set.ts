import { loadSettings } from '../../config/load.ts';
import { flagsOf, ownCommand } from '../../config/own-command.ts';
import { ALL_SERVERS, isSameFolder, projectKey } from '../../config/projects.ts';
import { UsageError, UserError } from '../../core/errors.ts';
import { changedEntry, readEntries } from '../../inventory/entries.ts';
import type { Principal } from '../../servers/call-target.ts';
import type { Context } from '../../servers/context.ts';
import { checkKnown, namesOf } from '../../servers/select.ts';
import type { Plan } from '../../sync/engine/plan.ts';
import { withOwnLock } from '../../system/locks.ts';
import { carryOutTogether, ServerDraft } from '../inventory/edit/draft.ts';
import type { InventoryChange } from '../inventory/edit/entry-change.ts';
import { draftInProject, type ProjectChange } from '../inventory/edit/in-project.ts';
import { findPlaces, readPlaces } from '../inventory/edit/places.ts';
import { describeLifts } from '../inventory/limits.ts';
import { type CopyEffect, takeEffect } from '../supervision/take-effect.ts';
import { asOneChange } from '../sync/one-change.ts';
import { sealOf } from '../sync/seal.ts';
import { type ProjectSet, projectSet } from './project-set.ts';

type ToolsByServer = Readonly<Record<string, readonly string[]>>;

export interface SetRequest {
  project?: string;
  /** Switches these on, and every other server off, also one that is added later. */
  only?: readonly string[];
  add?: readonly string[];
  remove?: readonly string[];
  /** The only tools to show of each server. */
  tools?: ToolsByServer;
  hide?: ToolsByServer;
  show?: ToolsByServer;
  /** Drops the limits that the folder has. */
  reset?: boolean;
}

export interface SetResult extends Plan {
  outcome: 'updated' | 'unchanged' | 'declined' | 'needs-consent';
  /** With `needs-consent`, the command by which the user can make the change. */
  command: string | null;
  copies: CopyEffect[];
  /** As it is now. */
  set: ProjectSet;
}

/** What the request means for each server that it concerns. */
function changesOf(context: Context, set: ProjectSet, request: SetRequest): Map<string, ProjectChange> {
  const { only, add = [], remove = [], tools = {}, hide = {}, show = {}, reset } = request;
  const on = [...(only ?? []), ...add];
  checkKnown('server', [...on, ...remove, ...[tools, hide, show].flatMap(Object.keys)], namesOf(set.servers));
  const both = on.find((name) => remove.includes(name));
  if (both !== undefined) throw new UsageError(`"${both}" cannot be both added and removed.`);
  const changes = new Map<string, ProjectChange>();
  const note = (name: string, change: ProjectChange): unknown => changes.set(name, { ...changes.get(name), ...change });
  for (const [name, { byProject = {} }] of reset ? Object.entries(loadSettings(context).servers) : [])
    if (
      name !== ALL_SERVERS &&
      Object.keys(byProject).some((folder) => isSameFolder(folder, set.project, context.userHome))
    )
      note(name, { reset });
  for (const name of only ? namesOf(set.servers) : []) note(name, { enabled: false });
  for (const name of [...on, ...remove]) note(name, { enabled: on.includes(name), becomesOptIn: only !== undefined });
  for (const [field, byServer] of [
    ['only', tools],
    ['hide', hide],
    ['show', show],
  ] as const)
    for (const [name, names] of Object.entries(byServer)) note(name, { [field]: names });
  return changes;
}

async function draftsOf(
  context: Context,
  project: string,
  changes: ReadonlyMap<string, ProjectChange>,
): Promise<ServerDraft[]> {
  const drafts: ServerDraft[] = [];
  const read = await readPlaces({ ...context, cwd: project });
  for (const [name, change] of changes) {
    const draft = new ServerDraft(context, await findPlaces(context, { name, project }, 'whole-set', read));
    draftInProject(draft, project, change);
    drafts.push(draft);
  }
  return drafts;
}

/** Makes the folder one that gets only chosen servers or, with `reset`, one that gets all again. */
function optInChange(context: Context, project: string, { only, reset }: SetRequest): InventoryChange[] {
  if (!only && !reset) return [];
  const old = readEntries(context.stateDir).get(ALL_SERVERS);
  const byProject = { [projectKey(old, project, context.userHome)]: only ? { enabled: false } : null };
  const patched = changedEntry(old ?? {}, { byProject });
  const entry = Object.keys(patched.byProject ?? {}).length > 0 ? patched : undefined;
  return [{ name: ALL_SERVERS, old, entry, secrets: {} }];
}

/** As much of a plan as is about one server. */
function partOf(plan: Plan, { places }: ServerDraft): Plan {
  const files = plan.files.map((file) => ({
    ...file,
    entries: file.entries.filter(({ name }) => name === places.name),
  }));
  return { ...plan, files: files.filter(({ entries }) => entries.length > 0) };
}

/** A line for each thing that only the user may allow. Values are JSON, so that none can pass for the question. */
function concernsOf(draft: ServerDraft, { files }: Plan, { enabled, reset }: ProjectChange = {}): string[] {
  const { old, entry } = draft.inventory;
  const inClients = files.some(({ client }) => client !== null);
  const lines = [
    ...describeLifts(draft.context, old ?? {}, entry ?? {}),
    ...(inClients && (enabled || reset) ? ['  switches it on in a client'] : []),
    ...(inClients && draft.isShared ? ["  changes a project's own file"] : []),
  ];
  return lines.length === 0 ? [] : [`${JSON.stringify(draft.places.name)}:`, ...lines];
}

function setArgv(project: string, { only, add, remove, tools, hide, show, reset }: SetRequest): string[] {
  const lists = Object.entries({ tools, hide, show }).flatMap(([flag, byServer = {}]) =>
    Object.entries(byServer).flatMap(([name, list]) => [`--${flag}`, `${name}:${list.join()}`]),
  );
  return ['projects', project, ...(reset ? ['--reset'] : []), ...flagsOf({ only, add, remove }), ...lists];
}

/**
 * Changes which servers and tools a folder gets, in every client, as one step of the history. The user is asked with
 * the diff. On the assistant's behalf they are asked only about what widens the set, and after a tick only about a
 * client's file.
 */
export async function changeProjectSet(
  context: Context,
  request: SetRequest,
  asker: Principal | 'user-has-agreed' | 'user-has-ticked',
): Promise<SetResult> {
  const before = await projectSet(context, request);
  const { project } = before;
  const changes = changesOf(context, before, request);
  const shown = await draftsOf(context, project, changes);
  const carryOut = (drafts: readonly ServerDraft[], write: boolean): Promise<Plan> =>
    carryOutTogether(context, drafts, optInChange(context, project, request), write);
  const preview = await carryOut(shown, false);
  const unwritten = { ...preview, command: null, copies: [], set: before };
  if (preview.files.length === 0) return { ...unwritten, outcome: 'unchanged' };

  const concerns = shown.flatMap((draft) => concernsOf(draft, partOf(preview, draft), changes.get(draft.places.name)));
  if (request.reset && !request.only && before.isOptIn) concerns.push('It gets servers that were not chosen for it.');
  const writesToClients = asker === 'user-has-ticked' && preview.files.some(({ client }) => client !== null);
  const asks = asker === 'user' || writesToClients || (asker === 'assistant' && concerns.length > 0);
  const question = [
    ...preview.files.map(({ diff }) => `${diff}\n`),
    ...preview.notices.map(({ name, client, message }) => `${name} in ${client}: ${message}`),
    `Change the MCP servers of ${JSON.stringify(project)}?`,
    ...(asker === 'assistant' ? concerns : []),
  ];
  const consent = asks ? await context.confirm(question.join('\n')) : 'yes';
  if (consent === 'no') return { ...unwritten, outcome: 'declined' };
  if (consent !== 'yes')
    return { ...unwritten, outcome: 'needs-consent', command: ownCommand(...setArgv(project, request)) };

  const summary = `the servers of ${project}`;
  const { drafts, plan } = await asOneChange(context, { action: 'edit', summary }, () =>
    withOwnLock(context.stateDir, async () => {
      const now = await draftsOf(context, project, changes);
      if (sealOf(await carryOut(now, false)) !== sealOf(preview))
        throw new UserError('Something else was changed meanwhile, so nothing was saved. Try again.');
      return { drafts: now, plan: await carryOut(now, true) };
    }),
  );
  const effects = drafts.map((draft) => {
    const { places } = draft;
    const part = partOf(plan, draft);
    return part.files.length > 0
      ? takeEffect(context, places, part, { enabled: changes.get(places.name)?.enabled })
      : [];
  });
  const copies = (await Promise.all(effects)).flat();
  const ok = plan.ok && copies.every(({ outcome }) => outcome !== 'failed');
  return { ...plan, ok, outcome: 'updated', command: null, copies, set: await projectSet(context, { project }) };
}
