import * as z from 'zod';
import { tryTool } from '../../../src/operations/catalog/try-tool.ts';
import { checkEverything, diagnoseServer } from '../../../src/operations/checkup/diagnose.ts';
import { probeServer } from '../../../src/operations/diagnosis/probe.ts';
import { install } from '../../../src/operations/install/install.ts';
import { PendingTrial } from '../../../src/operations/install/trial.ts';
import { reviewEdit } from '../../../src/operations/inventory/edit-server.ts';
import { inventory } from '../../../src/operations/inventory/inventory.ts';
import { restoreServer } from '../../../src/operations/inventory/restore-server.ts';
import { saveServer } from '../../../src/operations/inventory/save-server.ts';
import { removeSecret, setSecret } from '../../../src/operations/inventory/secrets.ts';
import { findKey } from '../../../src/operations/inventory/server-key.ts';
import { purgeTrash } from '../../../src/operations/inventory/trash.ts';
import { searchServers } from '../../../src/operations/packages/discover-packages.ts';
import { inspectPackage } from '../../../src/operations/packages/inspect.ts';
import { changeProjectSet } from '../../../src/operations/projects/change-set.ts';
import { RepairConversations } from '../../../src/operations/repair/conversation.ts';
import { acceptShownPins, previewChange, writeChange } from '../../../src/operations/review/review.ts';
import { removeService, saveService } from '../../../src/operations/services/edit-service.ts';
import { restartServer } from '../../../src/operations/supervision/restart.ts';
import { startService, stopService } from '../../../src/operations/supervision/services.ts';
import { leaveUnsupervised } from '../../../src/operations/sync/adopt.ts';
import { listUpdates } from '../../../src/operations/versions/list.ts';
import { updateServer } from '../../../src/operations/versions/update.ts';
import { explicitDemand } from '../../../src/services/demand.ts';
import { endpoint, selector } from './endpoint.ts';

const named = { name: z.string() };
const words = z.array(z.string()).optional();
const entries = z.array(z.strictObject({ ...named, client: z.string() })).optional();
const change = {
  action: z.enum(['adopt', 'release', 'apply', 'import', 'undo', 'remove']),
  names: words,
  clients: words,
  project: z.string().optional(),
  document: z.string().optional(),
  onlyNew: z.boolean().optional(),
  privately: z.boolean().optional(),
  overwrite: entries,
  prefer: z.array(z.strictObject({ ...named, choice: z.string() })).optional(),
  renamed: z.array(z.strictObject({ ...named, as: z.string() })).optional(),
  synced: z.enum(['project', 'all']).optional(),
  withSecrets: entries,
  skip: z.boolean().optional(),
};
const toolsByServer = z.record(z.string(), z.array(z.string())).optional();
const saved = { ...named, entry: z.record(z.string(), z.unknown()), existing: z.enum(['refuse', 'update']) };
const edited = {
  ...selector,
  entry: saved.entry.optional(),
  hide: words,
  show: words,
  all: z.boolean().optional(),
  userWide: z.boolean().optional(),
  splitsLists: z.boolean().optional(),
  seal: z.string().optional(),
};
const repairs = new RepairConversations();
const pendingTrial = new PendingTrial();
const installed = {
  source: z.string(),
  name: z.string().optional(),
  clients: words,
  args: words,
  keys: words,
  values: z.record(z.string(), z.string()).optional(),
  dryRun: z.boolean().optional(),
};

/** `POST /api/NAME`. Each is a click of the user's. */
export const ACTIONS = {
  restart: endpoint(
    { ...selector, relay: z.string().optional(), force: z.boolean().default(false) },
    (context, { force, ...which }) => restartServer(context, which, { force }),
  ),
  probe: endpoint(selector, probeServer),
  call: endpoint(
    { ...selector, tool: z.string(), relay: z.string().optional(), arguments: z.record(z.string(), z.unknown()) },
    tryTool,
  ),
  diagnose: endpoint(selector, diagnoseServer),
  doctor: endpoint({}, (context) => checkEverything(context)),
  repair: endpoint(
    { servers: z.array(z.strictObject(selector)).optional(), setup: z.string().optional() },
    (context, request) => repairs.begin(context, request),
  ),
  'answer-repair': endpoint(
    { id: z.string(), answer: z.enum(['yes', 'no', 'stop']), values: z.record(z.string(), z.string()).optional() },
    (_context, answer) => repairs.answer(answer),
  ),
  pin: endpoint({ ...selector, shown: z.string() }, (context, { shown, ...which }) =>
    acceptShownPins(context, which, shown),
  ),
  inspect: endpoint({ package: z.string(), args: words }, inspectPackage),
  'set-project': endpoint(
    {
      project: z.string(),
      add: words,
      remove: words,
      hide: toolsByServer,
      show: toolsByServer,
      reset: z.boolean().optional(),
    },
    (context, request) => changeProjectSet(context, request, 'user-has-ticked'),
  ),
  'leave-new': endpoint({}, (context) => leaveUnsupervised(context).then(() => ({}))),
  search: endpoint({ query: z.string() }, (context, { query }) => searchServers(context, query)),
  install: endpoint(installed, (context, request) => install(context, { ...request, pendingTrial }, 'user')),
  updates: endpoint({ name: z.string().optional() }, listUpdates),
  update: endpoint({ ...selector, to: z.string().optional(), agreedTo: z.string().optional() }, (context, request) =>
    // The page shows the comparison itself, and gives the user's yes as `agreedTo`.
    updateServer({ ...context, confirm: async () => 'unavailable' }, request, 'user'),
  ),
  preview: endpoint(change, previewChange),
  write: endpoint({ ...change, seal: z.string() }, (context, { seal, ...request }) =>
    writeChange(context, request, seal),
  ),
  save: endpoint(saved, (context, request) => saveServer(context, request, 'user')),
  edit: endpoint(edited, (context, { seal, ...request }) => reviewEdit(context, request, seal)),
  restore: endpoint({ ...named, as: z.string().optional() }, (context, { name, as }) =>
    restoreServer(context, name, as),
  ),
  'ask-client': endpoint({ client: z.string() }, inventory),
  purge: endpoint(named, (context, { name }) => purgeTrash(context, name)),
  'set-secret': endpoint(
    { ...named, value: z.string(), keychain: z.boolean().optional() },
    (context, { name, value, keychain }) => setSecret(context, name, value, { keychain }),
  ),
  'replace-key': endpoint(
    { ...selector, key: z.string(), value: z.string() },
    async (context, { key, value, ...server }) => (await findKey(context, server, key)).replace(value),
  ),
  'remove-secret': endpoint(named, (context, { name }) => removeSecret(context, name)),
  'save-service': endpoint({ ...saved, neededBy: z.array(z.string()) }, saveService),
  'remove-service': endpoint(named, (context, { name }) => removeService(context, name)),
  'start-service': endpoint(named, (context, { name }) => startService(context, name, explicitDemand('dashboard'))),
  'stop-service': endpoint(named, (context, { name }) => stopService(context, name)),
};
