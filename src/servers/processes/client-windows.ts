import type { ClientDescriptor } from '../../../plugins/descriptor.ts';
import { isFile } from '../../system/disk.ts';
import { nativePath } from '../../system/folders.ts';
import type { HostProcess } from '../../system/processes/row.ts';
import type { Context } from '../context.ts';
import { runningProgram } from './command-match.ts';
import type { ProcessList } from './process-list.ts';

/** A running client: the process that starts one window's servers. */
export interface ClientWindow {
  process: HostProcess;
  /** Undefined for a program that we do not recognise. */
  client?: ClientDescriptor;
  /** The folder that it works in, where we can see it. */
  project?: string;
  /** The ids by which its logs name it. */
  sessions: string[];
  /** It started this manager. */
  isCallers: boolean;
}

/** On Windows a desktop application and a terminal's client may both be `claude.exe`. Only the first is Electron's. */
function applicationName(commandLine: string, platform: NodeJS.Platform): string {
  const [, folder, name] = (platform === 'win32' && /^"?([^"]*?\\)([^"\\]+)\.exe/i.exec(commandLine)) || [];
  const isApplication = folder && name && !folder.startsWith('\\\\') && isFile(`${folder}resources\\app.asar`);
  return isApplication ? name.charAt(0).toUpperCase() + name.slice(1) : '';
}

/** The windows of the clients that can be recognised, and the caller's own. */
export function findWindows(
  processes: ProcessList,
  clients: readonly ClientDescriptor[],
  { caller, env, platform }: Context,
): ClientWindow[] {
  const byProgram = new Map(clients.flatMap((client) => client.programs.map((name) => [name, client] as const)));
  const callers = caller.pid === undefined ? undefined : processes.behindWrappers(caller.pid);
  const recognise = (process: HostProcess): ClientDescriptor | undefined =>
    byProgram.get(applicationName(process.commandLine, platform)) ?? byProgram.get(runningProgram(process.commandLine));
  return processes.all.flatMap((process) => {
    const isCallers = process === callers;
    const client = (isCallers && clients.find(({ id }) => id === caller.client)) || recognise(process);
    if (!isCallers) {
      // Several clients start through a script of the same name.
      const isLauncher = (): boolean => processes.childrenOf(process).some((child) => recognise(child) === client);
      if (!client || !processes.isUsers(process) || (processes.childrenOf(process).length === 1 && isLauncher()))
        return [];
    }
    const given = isCallers ? [env] : [];
    for (const child of processes.childrenOf(process)) given.push(processes.environmentOf(child) ?? {});
    const valuesOf = (name: string | undefined): string[] => [
      ...new Set(given.flatMap((values) => values[name ?? ''] || [])),
    ];
    const worksInProject = client?.environment.directory !== 'root';
    const project = isCallers
      ? caller.project
      : (valuesOf(client?.environment.projectVariable)[0] ??
        (worksInProject ? processes.details.workingDirectory(process.pid) : undefined));
    return {
      process,
      client,
      project: project && nativePath(project),
      sessions: valuesOf(client?.environment.sessionVariable),
      isCallers,
    };
  });
}

/** Names a window in the event log, where a relay's id would stand. */
export function windowId({ process }: ClientWindow): string {
  return `window-${process.pid}-${process.startedAt}`;
}

export const isWindowId = (id: string): boolean => id.startsWith('window-');
