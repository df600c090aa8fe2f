import { type ClientsReading, readClients } from '../../clients/discover.ts';
import { redactorFor } from '../../config/secrets-redactor.ts';
import { UserError } from '../../core/errors.ts';
import { unknownName } from '../../core/unknown-name.ts';
import type { Context } from '../../servers/context.ts';
import type { SyncRun } from '../../sync/engine/execute.ts';
import { type Notice, notice } from '../../sync/engine/plan.ts';
import { brokenFiles, isSelected, type Selection } from '../../sync/engine/selection.ts';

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

export interface Prepared extends Pick<SyncRun, 'redactor' | 'write' | 'mayStart'> {
  reading: ClientsReading;
  selection: Selection;
}

export function checkKnown(kind: string, names: readonly string[], known: readonly string[], aside = ''): void {
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new UserError(unknownName(kind, unknown, known).message + aside);
}

export function prepare(context: Context, { names = [], clients = [], project, write = false }: SyncRequest): Prepared {
  const reading = readClients({ ...context, cwd: project ?? context.cwd });
  checkKnown(
    'client',
    clients,
    reading.clients.map(({ id }) => id),
  );
  const redactor = redactorFor(context, reading.servers);
  const mayStart = async (question: string): Promise<boolean> => write || (await context.confirm(question)) === 'yes';
  return { reading, selection: { names, clients, project }, redactor, write, mayStart };
}

/** Files that were left alone because they cannot be read. */
export function brokenNotices({ reading, selection, redactor }: Prepared): Notice[] {
  return brokenFiles(reading, selection).map(({ file, message }) => {
    const text = message.includes(file) ? message : `${file}: ${message}`;
    return notice('failed', redactor.text(text), { file });
  });
}

/** Checks the names against the chosen clients' servers. A missing one may be in a file that cannot be read. */
export function checkClientServers(prepared: Prepared, more: readonly string[] = []): void {
  const { reading, selection } = prepared;
  const known = reading.servers.filter((server) => isSelected({ ...selection, names: [] }, server));
  const aside = brokenNotices(prepared).map(({ message }) => `\nNot read: ${message}`);
  checkKnown('server', selection.names, [...known.map(({ name }) => name), ...more], aside.join(''));
}
