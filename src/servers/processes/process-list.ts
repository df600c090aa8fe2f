import { variableIn } from '../../core/environment.ts';
import { groupBy } from '../../core/group-by.ts';
import type { Machine } from '../../core/machine.ts';
import type { Environment } from '../../core/servers.ts';
import { processReader } from '../../system/processes/reader.ts';
import type { HostProcess, ProcessDetails } from '../../system/processes/row.ts';
import { isWrapper, runningProgram } from './command-match.ts';

/** Programs that take in processes whose parent has ended. */
const REAPER = /^(?:systemd|init|launchd|tini|docker-init|dumb-init|catatonit)$/;

/** The running processes at one moment. What the system does not tell of them is undefined. */
export class ProcessList {
  readonly details: ProcessDetails;
  private readonly byPid: Map<number, HostProcess>;
  private readonly byParent: Map<number, HostProcess[]>;
  private readonly environments = new Map<number, Environment | undefined>();

  constructor(
    readonly all: readonly HostProcess[],
    private readonly machine: Machine,
  ) {
    this.details = processReader(machine.platform).details;
    this.byPid = new Map(all.map((process) => [process.pid, process]));
    this.byParent = groupBy(all, ({ parent }) => parent);
  }

  get(pid: number): HostProcess | undefined {
    return this.byPid.get(pid);
  }

  childrenOf({ pid }: HostProcess): HostProcess[] {
    return this.byParent.get(pid) ?? [];
  }

  /** A process and what it started, as far as the first that is no wrapper. */
  throughWrappers(process: HostProcess): HostProcess[] {
    const below = isWrapper(process.commandLine) ? this.childrenOf(process) : [];
    return [process, ...below.flatMap((child) => this.throughWrappers(child))];
  }

  /** The outermost of the wrappers around a process, or the process itself. */
  outermost(process: HostProcess): HostProcess {
    const parent = this.get(process.parent);
    return parent && parent.pid > 1 && isWrapper(parent.commandLine) ? this.outermost(parent) : process;
  }

  /** The program behind a pid: that process, or else the one that started these wrappers. */
  behindWrappers(pid: number): HostProcess | undefined {
    const process = this.get(pid);
    return process && isWrapper(process.commandLine) ? this.get(this.outermost(process).parent) : process;
  }

  /** Whether `pid` is this process or descends from it. */
  isWithin(pid: number, root: number): boolean {
    const process = this.get(pid);
    return process !== undefined && (pid === root || (process.parent !== pid && this.isWithin(process.parent, root)));
  }

  /** Whether the process that started it has ended. A child is born in its parent's session. */
  isOrphan({ pid, parent: parentPid, session }: HostProcess): boolean {
    const parent = this.get(parentPid);
    if (!parent) return true;
    return (
      parent.pid === 1 ||
      REAPER.test(runningProgram(parent.commandLine)) ||
      (session !== pid && session !== parent.session)
    );
  }

  environmentOf({ pid }: HostProcess): Environment | undefined {
    if (!this.environments.has(pid)) this.environments.set(pid, this.details.environment(pid));
    return this.environments.get(pid);
  }

  /** False for another user's process, and for one that runs from another home and so from other files. */
  isUsers(process: HostProcess): boolean {
    const { platform, userHome } = this.machine;
    if (platform !== 'linux' && platform !== 'win32') return true;
    const env = this.environmentOf(process);
    return (
      env !== undefined && (variableIn(env, platform === 'win32' ? 'USERPROFILE' : 'HOME') ?? userHome) === userHome
    );
  }
}
