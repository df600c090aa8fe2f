import { isInstalled } from '../../../clients/files.ts';
import { enabledHttpClients } from '../../../clients/http-clients.ts';
import { loadSettingsInForce } from '../../../config/load.ts';
import type { ConfiguredServer } from '../../../core/client-entries.ts';
import type { JsonObject } from '../../../core/json.ts';
import type { InventoryEntry } from '../../../core/settings.ts';
import type { Way } from '../../../core/ways.ts';
import { changedEntry, startsOtherCode } from '../../../inventory/entries.ts';
import type { Context } from '../../../servers/context.ts';
import { namesOf } from '../../../servers/select.ts';
import { applyJobs } from '../../../sync/apply/jobs.ts';
import { type EntryEdit, editJobs, sharingRepository } from '../../../sync/edit/jobs.ts';
import type { SettingEdit } from '../../../sync/edit/own-switch.ts';
import type { EntryEditor } from '../../../sync/engine/editor.ts';
import { executePlan, type SyncRun } from '../../../sync/engine/execute.ts';
import {
  type Action,
  isProblem,
  type Notice,
  type NoticeKind,
  notice,
  type Plan,
  type PlannedFile,
} from '../../../sync/engine/plan.ts';
import { holds, takeOwnership } from '../../../sync/entries/ownership.ts';
import { Safeguards } from '../../../sync/safeguards/safeguards.ts';
import { adopt } from '../../sync/adopt.ts';
import { changeWholeFile } from '../../sync/one-change.ts';
import { changeInventory, type InventoryChange, inventoryChange } from './entry-change.ts';
import { clientsOf, type Place, type Places } from './places.ts';

type PlanPart = Pick<Plan, 'files' | 'notices'>;
type Step = (editor: EntryEditor) => void;

/** All that one operation is to change about a server, in our config and in clients' files. */
export class ServerDraft {
  /** The inventory's entry as it is to be. */
  entry: InventoryEntry;
  readonly settings: SettingEdit[] = [];
  /** The clients in which `apply` is to follow the inventory. */
  readonly applyTo = new Set<string>();
  /** A file that others get through git is among those changed. */
  isShared = false;
  private readonly notices: Notice[] = [];
  readonly adoptions = new Set<Place>();
  private readonly steps = new Map<Place, Step[]>();

  constructor(
    readonly context: Context,
    readonly places: Places,
  ) {
    this.entry = places.old ?? {};
  }

  /** A JSON merge patch to the inventory's entry. */
  set(changes: JsonObject): void {
    this.entry = changedEntry({ ...this.entry }, changes);
  }

  say(kind: NoticeKind, message: string, place?: Place, ...ways: Way[]): void {
    this.notices.push(notice(kind, message, { ...place?.server, name: this.places.name }, ...ways));
  }

  /** A team's file is changed only where its project was named. */
  edit(place: Place, step: Step): void {
    const { file, project } = place.server;
    const repository = sharingRepository(this.context, place.server);
    if (repository && (this.places.project === undefined || this.places.isWholeSet)) {
      const ways: Way[] = project === null ? [] : [{ kind: 'project', project }];
      this.say(
        this.places.chosen.length > 1 ? 'skipped' : 'refused',
        `${file} is tracked by git, so a change reaches everyone there.`,
        place,
        ...ways,
      );
      return;
    }
    this.isShared ||= repository !== undefined;
    this.steps.set(place, [...(this.steps.get(place) ?? []), step]);
  }

  /** Puts a relay in front of an entry. A team's file stays as it is. */
  adopt(place: Place): void {
    this.adoptions.add(place);
    this.isShared ||= place.server.scope === 'project';
  }

  /** Has `apply` carry the inventory's change to the entries that it wrote. */
  followInventory(): void {
    const { chosen, others, apis } = this.places;
    const applied = [...chosen, ...others].filter(({ isApplied, server }) => isApplied && server.scope === 'user');
    for (const client of [...applied.map(({ server }) => server.client), ...apis]) this.applyTo.add(client);
  }

  /** Has `apply` give the inventory's server to each client that it is meant for, unless that has its own. */
  offerToClients(): void {
    const { chosen, others, reading } = this.places;
    const own = clientsOf([...chosen, ...others].filter(({ isApplied, server }) => !isApplied && !server.project));
    const apis = enabledHttpClients(this.context).map(({ client }) => client.id);
    for (const client of reading.clients) {
      const { id } = client;
      const isHere = apis.includes(id) || isInstalled(this.context, client);
      if (isHere && !own.includes(id)) this.applyTo.add(id);
    }
  }

  /** Whether the inventory's server is to start something else. Moving a literal into secrets.json changes nothing. */
  get relaunchesInventory(): boolean {
    const { old, entry = {}, secrets } = this.inventory;
    return startsOtherCode(old, this.entry, { entry, secrets });
  }

  get inventory(): InventoryChange {
    const { name, old } = this.places;
    const isEmpty = Object.keys(this.entry).length === 0;
    if (this.entry === old) return { name, old, entry: old, secrets: {} };
    return inventoryChange(this.context, name, old, isEmpty ? undefined : { ...this.entry });
  }

  /** Previews the change or, with `write`, makes it. */
  async carryOut(action: Action, write: boolean): Promise<Plan> {
    const { context, places, inventory } = this;
    places.redactor.learn(Object.values(inventory.secrets));
    const files = await changeInventory(context, [inventory], write, (item) => this.notices.push(item));
    const inClients = await this.editClients(action, inventory, write);
    return joinedPlan(action, write, [{ files, notices: [] }, inClients, await adoptFor(context, [this], write)]);
  }

  /** All of the change but the inventory's entry and the adoptions. */
  async editClients(action: Action, inventory: InventoryChange, write: boolean): Promise<PlanPart> {
    const { context, places } = this;
    const { redactor } = places;
    const mayStart = async (): Promise<boolean> => write;
    const plans = [
      await executePlan(context, { action, write, redactor, mayStart, jobs: this.jobs(inventory, write) }),
    ];
    const entries: PlannedFile['entries'] = [{ name: places.name, project: null, verb: 'update' }];
    for (const setting of this.settings) {
      const plan = await changeWholeFile(context, setting, { write });
      plans.push({ ...plan, files: plan.files.map((file) => ({ ...file, entries })) });
    }
    const notices = this.notices.map((item) => ({ ...item, message: redactor.text(item.message) }));
    return joinedPlan(action, write, [{ files: [], notices }, ...plans]);
  }

  private jobs({ name, entry }: InventoryChange, write: boolean): SyncRun['jobs'] {
    const { context } = this;
    const { reading } = this.places;
    const edits = [...this.steps].map(([place, steps]) => this.entryEdit(place, steps));
    return (ledger) => {
      const jobs = editJobs(context, reading, edits);
      if (this.applyTo.size === 0) return jobs;
      const { [name]: _old, ...rest } = loadSettingsInForce(context).settings.servers;
      const inventory = entry ? { ...rest, [name]: entry } : rest;
      const scope = { names: [name], clients: [...this.applyTo], write, reading, inventory };
      const safeguards = new Safeguards(context, reading);
      return [...jobs, ...applyJobs(context, { ...scope, apis: enabledHttpClients(context), safeguards }, ledger)];
    };
  }

  private entryEdit({ server, claim }: Place, steps: readonly Step[]): EntryEdit {
    const run: EntryEdit['run'] = (editor) => {
      for (const step of steps) step(editor);
      const now = editor.entry();
      // An entry that changes with the inventory stays ours. One that changes alone must not be overwritten by `apply`.
      if (claim && (!now || !this.places.isNarrowed)) takeOwnership(editor, claim, claim.tools);
      else if (claim && now && !holds(claim, now))
        editor.note("It now differs from the inventory's, so applying leaves it alone.");
      return now ? 'update' : 'remove';
    };
    return { server, run };
  }
}

function joinedPlan(action: Action, written: boolean, parts: readonly PlanPart[]): Plan {
  const notices = parts.flatMap((part) => part.notices).filter(({ kind }) => kind !== 'unchanged');
  return { action, written, ok: !notices.some(isProblem), files: parts.flatMap(({ files }) => files), notices };
}

/** The drafts are all about one project. */
async function adoptFor(context: Context, drafts: readonly ServerDraft[], write: boolean): Promise<PlanPart> {
  const keyOf = ({ name, client, file, section }: ConfiguredServer): string =>
    JSON.stringify([name, client, file, section]);
  const wanted = drafts.flatMap(({ adoptions }) => [...adoptions].map(({ server }) => server));
  if (wanted.length === 0) return { files: [], notices: [] };
  const keys = new Set(wanted.map(keyOf));
  const request = { names: namesOf(wanted), project: drafts[0]?.places.project, write };
  const { files, notices } = await adopt(context, request, (server) => keys.has(keyOf(server)));
  const asRefusal = (item: Notice): Notice =>
    item.kind === 'skipped'
      ? { ...item, kind: 'refused', message: `It needs a relay for that, and cannot get one. ${item.message}` }
      : item;
  return { files, notices: notices.map(asRefusal) };
}

/** Carries out many servers' drafts, and `more` changes of the inventory, without writing each file once for each. */
export async function carryOutTogether(
  context: Context,
  drafts: readonly ServerDraft[],
  more: readonly InventoryChange[],
  write: boolean,
): Promise<Plan> {
  const changes = new Map(drafts.map((draft) => [draft, draft.inventory]));
  const parts: PlanPart[] = [];
  // A new secret's name is free only once the one before it is stored.
  for (const [draft, { secrets }] of changes) {
    if (Object.keys(secrets).length === 0) continue;
    changes.delete(draft);
    parts.push(await draft.carryOut('edit', write));
  }
  parts.push({ files: await changeInventory(context, [...changes.values(), ...more], write), notices: [] });
  for (const [draft, change] of changes) parts.push(await draft.editClients('edit', change, write));
  return joinedPlan('edit', write, [...parts, await adoptFor(context, [...changes.keys()], write)]);
}
