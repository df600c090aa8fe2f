import * as z from 'zod';
import { describeTool } from '../../../src/operations/catalog/try-tool.ts';
import { editableServer } from '../../../src/operations/editing/editable.ts';
import { listClients } from '../../../src/operations/inventory/clients.ts';
import { toolSwitches } from '../../../src/operations/inventory/edit/tool-switches.ts';
import { inventory } from '../../../src/operations/inventory/inventory.ts';
import { listKeys } from '../../../src/operations/inventory/server-key.ts';
import { listTrash } from '../../../src/operations/inventory/trash.ts';
import { compareInspections } from '../../../src/operations/packages/inspect.ts';
import { projectSet } from '../../../src/operations/projects/project-set.ts';
import { repairOffers } from '../../../src/operations/repair/offers.ts';
import { serviceChoices } from '../../../src/operations/services/edit-service.ts';
import { serverConfigs } from '../../../src/operations/supervision/config.ts';
import { placedLogs } from '../../../src/operations/supervision/logs.ts';
import { serverDetail } from '../../../src/operations/supervision/server-detail.ts';
import { status } from '../../../src/operations/supervision/status.ts';
import { trends } from '../../../src/operations/supervision/trends.ts';
import { exportConfig } from '../../../src/operations/sync/export.ts';
import { syncedInstructions } from '../../../src/operations/sync/instructions.ts';
import { unapplied } from '../../../src/operations/sync/unapplied.ts';
import { endpoint, selector } from './endpoint.ts';

const textOrNull = z.string().nullable().default(null);
const detailQuery = {
  name: z.string(),
  client: textOrNull,
  project: textOrNull,
  relay: textOrNull,
  hours: z.coerce.number<number>().positive().max(720).default(1),
};

const wholeNumber = z.coerce.number<number>().int();
const logsQuery = {
  ...selector,
  kind: z.enum(['call', 'stderr']).optional(),
  failed: z.stringbool().optional(),
  grep: z.string().optional(),
  limit: wholeNumber.positive().optional(),
  after: wholeNumber.optional(),
  before: wholeNumber.optional(),
};

/** `GET /api/NAME`. Pages poll these, so none may start a server or change a file. */
export const READS = {
  status: endpoint({}, (context) => status(context)),
  repairs: endpoint({}, repairOffers),
  trends: endpoint({}, async (context) => trends(context, (await context.sharedStatus()).servers)),
  server: endpoint(detailQuery, serverDetail),
  // The page says whose log it wants, whichever client started this manager.
  logs: endpoint(logsQuery, (context, query) => placedLogs(context, query)),
  tool: endpoint({ ...selector, tool: z.string(), relay: z.string().optional() }, describeTool),
  service: endpoint({ name: z.string().optional() }, (context, { name }) => serviceChoices(context, name)),
  config: endpoint(selector, serverConfigs),
  inventory: endpoint({}, (context) => inventory(context)),
  editable: endpoint({ name: z.string(), project: z.string().optional() }, editableServer),
  'tool-switches': endpoint({ name: z.string(), project: z.string().optional() }, toolSwitches),
  project: endpoint({ project: z.string().optional() }, projectSet),
  unapplied: endpoint({}, unapplied),
  export: endpoint({ format: z.string().optional(), names: z.string().optional() }, (context, { format, names }) =>
    exportConfig(context, { format, names: names?.split('\n') }),
  ),
  trash: endpoint({}, listTrash),
  secrets: endpoint({}, listKeys),
  inspections: endpoint({}, (context) => compareInspections(context)),
  clients: endpoint({}, listClients),
  instructions: endpoint({}, syncedInstructions),
};
