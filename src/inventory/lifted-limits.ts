import { hidesAsMuch } from '../catalog/tool-lists.ts';
import { LIMIT_FIELDS, type LimitField } from '../config/limits.ts';
import { entryFor, ownOptionSets } from '../config/own-options.ts';
import { isInProjects, withOwnTools } from '../config/projects.ts';
import { OWN_OPTIONS } from '../config/schema.ts';
import type { InventoryEntry } from '../core/settings.ts';

const SHARE_REACH: InventoryEntry['share'][] = [false, 'project', true];
const PIN_STRENGTH = { off: 0, warn: 1, enforce: 2 };

/** An absent list stands for everything. */
function widens(before: string[] | undefined, after: string[] | undefined, had: (item: string) => boolean): boolean {
  return before !== undefined && (after === undefined || !after.every(had));
}

const isLimit = (option: string): option is LimitField => LIMIT_FIELDS.some((field) => field === option);

const LIFTS: Record<LimitField, (before: InventoryEntry, after: InventoryEntry, userHome: string) => boolean> = {
  enabled: (before, after) => before.enabled === false && after.enabled !== false,
  disabledIn: ({ disabledIn = [] }, after) => disabledIn.some((id) => !after.disabledIn?.includes(id)),
  exceptOwnIn: ({ enabled, disabledIn = [], exceptOwnIn = [] }, after) =>
    (enabled === false || disabledIn.length > 0) && (after.exceptOwnIn ?? []).some((one) => !exceptOwnIn.includes(one)),
  clients: ({ clients }, after) => widens(clients, after.clients, (id) => clients?.includes(id) === true),
  projects: ({ projects }, after, userHome) =>
    widens(projects, after.projects, (folder) => isInProjects(projects, folder, userHome)),
  byProject: ({ byProject = {} }, after, userHome) =>
    Object.entries(byProject).some(
      ([folder, limits]) => liftedLimits(limits, after.byProject?.[folder] ?? {}, userHome).length > 0,
    ),
  tools: (before, after) => !hidesAsMuch(before, after),
  ownToolsIn: (before, after, userHome) =>
    Object.keys({ ...before.ownToolsIn, ...after.ownToolsIn }).some(
      (owner) => !hidesAsMuch(withOwnTools(before, owner, userHome), withOwnTools(after, owner, userHome)),
    ),
  pin: (before, after) => PIN_STRENGTH[after.pin ?? 'warn'] < PIN_STRENGTH[before.pin ?? 'warn'],
  trace: (before, after) => !before.trace && after.trace === true,
  // One project's assistant could then read what another's has left in the server.
  share: (before, after) => SHARE_REACH.indexOf(after.share ?? false) > SHARE_REACH.indexOf(before.share ?? false),
  stopDetached: (before, after) => !before.stopDetached && after.stopDetached === true,
  // Pins, `projects` and lists with `*` hold only behind a relay.
  supervise: (before, after) => before.supervise !== false && after.supervise === false,
  ownOptionsIn: (before, after, userHome) =>
    [before, after].flatMap(ownOptionSets).some((holder) => {
      const [was, is] = [entryFor(before, holder, userHome), entryFor(after, holder, userHome)];
      const startsService = is.needsService !== undefined && is.needsService !== was.needsService;
      return startsService || OWN_OPTIONS.some((option) => isLimit(option) && LIFTS[option](was, is, userHome));
    }),
};

/** The options in which `after` allows something that `before` did not. */
export function liftedLimits(before: InventoryEntry, after: InventoryEntry, userHome: string): LimitField[] {
  return LIMIT_FIELDS.filter((field) => LIFTS[field](before, after, userHome));
}
