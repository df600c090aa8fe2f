import { type ClientsReading, readClients } from '../../clients/discover.ts';
import { writtenArgv } from '../../clients/launch-view.ts';
import { redactorFor } from '../../config/secrets-redactor.ts';
import { problemText } from '../../core/client-entries.ts';
import { isLauncherInstalled, startsLauncher } from '../../launcher/launcher.ts';
import type { Context } from '../../servers/context.ts';
import { checkKnown, idsOf, namesOf } from '../../servers/select.ts';
import { executePlan, type SyncRun } from '../../sync/engine/execute.ts';
import { type Action, type Notice, notice, type Plan } from '../../sync/engine/plan.ts';
import { brokenFiles, isSelected, type Selection } from '../../sync/engine/selection.ts';
import type { SyncedFiles } from '../../sync/safeguards/safeguards.ts';

/** What every action on clients' files takes. Without `write` it is a preview. */
export interface SyncRequest {
  /** Server names; by default all. */
  names?: readonly string[];
  /** Client ids; by default all. */
  clients?: readonly string[];
  /** A folder whose project files are included. */
  project?: string;
  write?: boolean;
}

export interface Prepared extends Pick<SyncRun, 'redactor' | 'write'> {
  reading: ClientsReading;
  selection: Selection;
  execute(action: Action, jobs: SyncRun['jobs'], options?: Partial<SyncRun>): Promise<Plan>;
}

export function prepare(context: Context, { names = [], clients = [], project, write = false }: SyncRequest): Prepared {
  const reading = readClients({ ...context, cwd: project ?? context.cwd });
  checkKnown('client', clients, idsOf(reading.clients));
  const redactor = redactorFor(context, reading.servers);
  const mayStart = async (question: string): Promise<boolean> => write || (await context.confirm(question)) === 'yes';
  const execute: Prepared['execute'] = (action, jobs, options) =>
    executePlan(context, { action, jobs, redactor, write, mayStart, ...options });
  return { reading, selection: { names, clients, project }, redactor, write, execute };
}

/** Files that were left alone because they cannot be read. */
export function brokenNotices({ reading, selection, redactor }: Prepared): Notice[] {
  return brokenFiles(reading, selection).map((problem) =>
    notice('failed', redactor.text(problemText(problem)), { file: problem.file }),
  );
}

/** Checks the names against the chosen clients' servers. A missing one may be in a file that cannot be read. */
export function checkClientServers(prepared: Prepared, more: readonly string[] = []): void {
  const { reading, selection } = prepared;
  const known = reading.servers.filter((server) => isSelected({ ...selection, names: [] }, server));
  const aside = brokenNotices(prepared).map(({ message }) => `\nNot read: ${message}`);
  checkKnown('server', selection.names, [...namesOf(known), ...more], aside.join(''));
}

export interface WrapRequest extends SyncRequest {
  /** Changes files that git tracks or an editor syncs. Only the user may ask for it. */
  synced?: SyncedFiles;
}

/** Whether entries name our launcher although it is missing, as after copying clients' files to a new machine. */
export function lacksLauncher(context: Context, { servers }: ClientsReading): boolean {
  return !isLauncherInstalled(context) && servers.some((server) => startsLauncher(context, writtenArgv(server)));
}
