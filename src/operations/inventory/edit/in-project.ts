// Switching a server and hiding its tools in one folder, and in no other.

import { isToolShown, toolListsIn } from '../../../catalog/tool-lists.ts';
import { doubtOfProject } from '../../../clients/project-awareness.ts';
import { awaitsApproval } from '../../../clients/switches.ts';
import { isOptInFolder, withOptIn } from '../../../config/opt-in.ts';
import { isInProjects, isSameFolder, ownerOf, projectKey, projectsOf, withOwnTools } from '../../../config/projects.ts';
import { configFile } from '../../../config/settings.ts';
import { isExcepted, reasonOffIn } from '../../../config/switched-off.ts';
import { UserError } from '../../../core/errors.ts';
import type { ProjectLimits } from '../../../core/settings.ts';
import type { Way } from '../../../core/ways.ts';
import { foreignOwner, sharingRepository } from '../../../sync/edit/jobs.ts';
import { listAsOff } from '../../../sync/edit/own-switch.ts';
import type { ServerDraft } from './draft.ts';
import { clientsOf, type Place, type Places } from './places.ts';
import { disableInClient, enableInClient } from './switch.ts';
import { changedTools, changeListsApart, draftOwnLists, type ToolsEdit } from './tools.ts';

export interface ProjectChange extends Partial<ToolsEdit> {
  enabled?: boolean;
  /** The only tools to show. */
  only?: readonly string[];
  /** Drops the folder's limits first. */
  reset?: boolean;
  /** The folder is about to get only chosen servers. */
  becomesOptIn?: boolean;
}

function doubtOf({ reading }: Places, { server }: Place): string | undefined {
  const client = reading.clients.find(({ id }) => id === server.client);
  return doubtOfProject(client, server);
}

/** Whether its relay is certain to know which project it serves, without the client's help. */
const knowsProject = (places: Places, place: Place): boolean => doubtOf(places, place) === undefined;

const isOwn = ({ server }: Place): boolean => server.project !== null;

/** The folder to which a switch or a tool list is confined: the one that was named, or that of a project's own server. */
export function folderOf(places: Places): string | undefined {
  const { project, chosen, others, isDefined, old } = places;
  if (project !== undefined) return project;
  const relayed = chosen.filter(({ hasRelay }) => hasRelay);
  if (relayed.length === 0 || !chosen.every(isOwn) || (isDefined && chosen.some(({ isApplied }) => isApplied)))
    return undefined;
  // A limit on the name holds even in a relay that cannot tell where it is, and is as narrow while there is no namesake.
  const isAlone = !isDefined && !others.some(({ hasRelay }) => hasRelay) && !old?.byProject;
  return isAlone && (old !== undefined || !relayed.every((place) => knowsProject(places, place)))
    ? undefined
    : (relayed[0]?.server.project ?? undefined);
}

class ProjectDraft {
  private readonly key: string;
  /** The clients that the change is confined to, where it is not for all. */
  private readonly only: string[] | undefined;

  constructor(
    private readonly draft: ServerDraft,
    private readonly folder: string,
  ) {
    const { chosen, others, isWholeSet, isDefined } = draft.places;
    const isHere = ({ server }: Place): boolean => server.project === null || this.holds(server.project);
    const spares =
      others.some(isHere) ||
      draft.places.client !== undefined ||
      (isDefined && chosen.length > 0 && chosen.every(isOwn));
    this.only = spares && !isWholeSet ? clientsOf(chosen) : undefined;
    this.key = projectKey(draft.entry, folder, draft.context.userHome);
  }

  get limits(): ProjectLimits {
    return this.draft.entry.byProject?.[this.key] ?? {};
  }

  set limits(limits: ProjectLimits) {
    const { byProject: old = {}, ...rest } = this.draft.entry;
    const kept = Object.entries(limits).filter(([, value]) => value !== undefined && String(value) !== '');
    const byProject = { ...old, [this.key]: Object.fromEntries(kept) };
    if (kept.length === 0) delete byProject[this.key];
    if (kept.length === 0 && !Object.hasOwn(old, this.key)) return;
    this.draft.entry = Object.keys(byProject).length > 0 ? { ...this.draft.entry, byProject } : rest;
  }

  disable(): void {
    const { draft, folder, only } = this;
    const { chosen, isWholeSet } = draft.places;
    const running = chosen.filter(({ server }) => server.enabled && !server.disabledHere);
    const byRelay = chosen.filter((place) => !this.usesOwnSwitch(place));
    for (const place of running) {
      if (byRelay.includes(place)) this.needRelay(place);
      else disableInClient(draft, place);
    }
    if (byRelay.length === 0 && chosen.length > 0 && !isWholeSet) return;
    const { projects } = draft.entry;
    const rest = projects?.filter((project) => !isSameFolder(project, folder, draft.context.userHome));
    const isBound = ({ isApplied }: Place): boolean => projectsOf(draft.entry, isApplied) !== undefined;
    if (!only && rest && !isInProjects(rest, folder, draft.context.userHome) && chosen.every(isBound)) {
      if (rest.length !== projects?.length) draft.set({ projects: rest });
    } else if (only) {
      const disabledIn = [...new Set([...(this.limits.disabledIn ?? []), ...clientsOf(byRelay)])];
      if (this.limits.enabled !== false) this.limits = { ...this.limits, disabledIn };
    } else this.limits = { ...this.limits, enabled: false, disabledIn: undefined };
  }

  enable(becomesOptIn = false): void {
    const { draft, only } = this;
    const { chosen, others } = draft.places;
    const isOptIn = isOptInFolder(draft.context, this.folder);
    const { enabled = !isOptIn, disabledIn = [] } = this.limits;
    const wereOff = [...disabledIn, ...(enabled === false ? clientsOf(others.filter(({ hasRelay }) => hasRelay)) : [])];
    const stayOff = only && [...new Set(wereOff)].filter((id) => !only.includes(id));
    this.limits = { ...this.limits, enabled: isOptIn || becomesOptIn || undefined, disabledIn: stayOff };
    if (chosen.length === 0 || !chosen.every((place) => this.isExcepted(place))) this.offerHere();
    for (const place of chosen) this.enableIn(place);
  }

  /** What the client's own switch did for this folder goes with our limits. */
  reset(): void {
    const wasOff = this.limits.enabled === false;
    this.limits = {};
    for (const place of wasOff ? this.draft.places.chosen : [])
      if (!place.hasRelay && (isOwn(place) || place.server.enabled)) enableInClient(this.draft, place);
  }

  changeTools({ hide = [], show = [], only: allow }: ProjectChange): void {
    const { draft, only } = this;
    const { chosen, isWholeSet } = draft.places;
    if (hide.length + show.length === 0 && !allow) return;
    const byOwnLists = chosen.filter((place) => !isWholeSet && isOwn(place));
    draftOwnLists(draft, byOwnLists, { hide, show });
    for (const place of chosen.filter((one) => !byOwnLists.includes(one))) {
      const stuck = show.find((name) => !isToolShown(name, [place.server.tools]));
      const { name, client } = place.server;
      if (stuck !== undefined)
        draft.say('refused', `Its entry's own list hides "${stuck}".`, place, {
          kind: 'show-tool',
          name,
          client,
          tool: stuck,
        });
    }
    const byRelay = chosen.filter((place) => place.hasRelay || !byOwnLists.includes(place));
    if (byRelay.length === 0 && chosen.length > 0) return;
    const ownHere = byRelay.filter(
      ({ server }) => server.project !== null && isSameFolder(server.project, this.folder, draft.context.userHome),
    );
    changeListsApart(draft, ownHere, { hide: [], show }, draft.places.client === undefined ? undefined : only);
    const from = allow ? { tools: { allow: [...allow] } } : this.limits;
    this.limits = { ...this.limits, tools: changedTools(from, { hide, show }, only && clientsOf(byRelay)) };
    for (const place of hide.length > 0 || allow ? byRelay : [])
      if (place.server.enabled && !place.server.disabledHere) this.needRelay(place);
    for (const client of only ?? [null])
      this.checkShown([...show, ...(allow ?? []).filter((name) => !hide.includes(name))], client);
  }

  private awaitsApproval({ server }: Place): boolean {
    return awaitsApproval(server, this.draft.places.reading.readings.get(server.client)?.settings.client);
  }

  private isExcepted({ server, isApplied }: Place): boolean {
    return !isApplied && isExcepted(this.draft.entry, server.project, this.draft.context.userHome);
  }

  private holds(project: string): boolean {
    return isInProjects([project], this.folder, this.draft.context.userHome);
  }

  private checkShown(names: readonly string[], client: string | null): void {
    const { context, places } = this.draft;
    const owner = places.chosen.every(isOwn) ? ownerOf(places.chosen[0]?.server) : null;
    const entry = withOwnTools(this.draft.entry, owner, context.userHome);
    const lists = toolListsIn(entry, { client, project: this.folder }, context.userHome);
    const stuck = names.find((name) => !name.includes('*') && !isToolShown(name, lists));
    const [hiding] = lists.filter((list) => stuck !== undefined && !isToolShown(stuck, [list]));
    if (!hiding) return;
    const way = hiding === this.limits.tools ? 'Show that pattern itself.' : 'That list is not only for this folder.';
    const { allow, deny } = hiding;
    throw new UserError(
      `Nothing was changed: "${stuck}" would stay hidden by ${JSON.stringify({ allow, deny })}. ${way}`,
    );
  }

  /** A server that was off everywhere, or in no client, comes on in this folder alone. */
  private offerHere(): void {
    const { draft, folder } = this;
    const { chosen, others, isDefined, isWholeSet } = draft.places;
    const { enabled, projects, disabledIn = [], exceptOwnIn = [] } = draft.entry;
    const isBound =
      !isDefined ||
      chosen.length === 0 ||
      chosen.some(({ isApplied }) => isApplied) ||
      (isWholeSet && !chosen.some(isOwn));
    const isShared =
      isDefined || [...chosen, ...others].some((place) => place.hasRelay && (!isOwn(place) || others.includes(place)));
    if (isBound) {
      const isNowhere = enabled === false || (isDefined && chosen.length === 0);
      const here = projects ?? (isNowhere && isShared ? [] : undefined);
      if (enabled === false)
        draft.set({
          enabled: null,
          ...(isShared && { projects: [...new Set([folder, ...(isDefined ? [] : exceptOwnIn)])] }),
        });
      else if (here && !isInProjects(here, folder, draft.context.userHome)) draft.set({ projects: [...here, folder] });
      if (isNowhere && isShared)
        draft.say('note', 'No client had it on, so its `projects` keep it to the folders that are given it.');
      if (isDefined && !this.only) draft.offerToClients();
    }
    const elsewhere = clientsOf([...others, ...chosen.filter((place) => !isOwn(place))]);
    const stayOff = disabledIn.filter((id) => elsewhere.includes(id) || !clientsOf(chosen).includes(id));
    if (stayOff.length !== disabledIn.length) draft.set({ disabledIn: stayOff.length > 0 ? stayOff : null });
  }

  private enableIn(place: Place): void {
    const { draft, folder } = this;
    const { server, hasRelay, isApplied } = place;
    const { stateDir, userHome } = draft.context;
    const everywhere = { kind: 'enable', name: server.name, client: server.client } as const;
    const reason =
      hasRelay &&
      reasonOffIn(
        withOptIn(draft.context, draft.entry),
        { client: server.client, project: folder },
        isApplied,
        userHome,
      );
    const isOffInClient = !isOwn(place) && !server.enabled && server.disabledBy !== configFile(stateDir);
    if (reason) draft.say('refused', `It stays off, since ${reason}.`, place);
    else if (isOffInClient || (hasRelay && !this.isExcepted(place) && draft.entry.disabledIn?.includes(server.client)))
      draft.say('skipped', 'It is switched off for every project.', place, everywhere);
    else if (this.awaitsApproval(place)) draft.say('skipped', `Its client has not approved ${server.file}.`, place);
    else enableInClient(draft, place);
  }

  /** Whether the client's own switch is the way, as it is where that reaches just this folder. */
  private usesOwnSwitch(place: Place): boolean {
    const { draft, folder } = this;
    const { server, hasRelay } = place;
    if (hasRelay) return isOwn(place) && !draft.places.isWholeSet && !knowsProject(draft.places, place);
    if (isOwn(place) && !draft.places.isWholeSet) return true;
    const settings = draft.places.reading.readings.get(server.client)?.settings;
    const setting = settings && listAsOff(settings, server);
    const hasFlag = settings?.client.entry.off !== undefined && !foreignOwner(server);
    if (hasFlag && (!isOwn(place) || sharingRepository(draft.context, server))) return false;
    const reach = hasFlag ? server.project : setting && (setting.byProject ? (server.project ?? setting.onlyIn) : null);
    return Boolean(reach) && isSameFolder(reach ?? '', folder, draft.context.userHome);
  }

  /** Our limits hold only behind a relay that its client starts, so an entry without one is adopted. */
  private needRelay(place: Place): void {
    const { draft } = this;
    const { server, hasRelay, isApplied } = place;
    const refuse = (why: string, ...ways: Way[]): void =>
      draft.say('refused', `No limit by folder reaches it. ${why}`, place, ...ways);
    const adopt = { kind: 'adopt', name: server.name, client: server.client } as const;
    const owner = foreignOwner(server);
    if (server.overriddenBy || this.awaitsApproval(place)) return;
    if (hasRelay && server.wrapper?.argv.length === 0) refuse('Its client calls it over HTTP, and so from no project.');
    else if (!hasRelay && owner) refuse(owner);
    else if (!hasRelay && (isApplied || server.supervised))
      refuse('It does not run behind a relay of this name and state folder.');
    else if (!hasRelay && server.transport !== 'stdio')
      refuse('It is remote, and its client may hold its login.', adopt);
    else {
      if (!hasRelay) draft.adopt(place);
      const doubt = doubtOf(draft.places, place);
      if (doubt) draft.say('note', doubt, place);
    }
  }
}

export function draftInProject(draft: ServerDraft, folder: string, change: ProjectChange): void {
  const inFolder = new ProjectDraft(draft, folder);
  if (change.reset) inFolder.reset();
  if (change.enabled === true) inFolder.enable(change.becomesOptIn);
  inFolder.changeTools(change);
  if (change.enabled === false) inFolder.disable();
  const below = draft.places.others.filter(
    ({ hasRelay, server }) =>
      hasRelay &&
      server.project !== null &&
      !isSameFolder(server.project, folder, draft.context.userHome) &&
      isInProjects([folder], server.project, draft.context.userHome),
  );
  for (const place of below)
    draft.say('note', `It holds for its namesake in ${place.server.project} too, which lies in that folder.`, place);
}
