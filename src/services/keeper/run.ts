import { existsSync } from 'node:fs';
import { execa } from 'execa';
import { OutputTail } from '../../../supervisor/process/output-tail.ts';
import { codeOf, messageOf } from '../../core/errors.ts';
import type { Redactor } from '../../core/redaction/redactor.ts';
import type { StdioLaunch } from '../../core/servers.ts';
import { familyOf, hostProcesses, inGroups } from '../../system/processes/host-processes.ts';
import type { ProcessIdentity } from '../../system/processes/row.ts';
import { Job } from '../../system/processes/windows/job.ts';
import { findCommand, pathFolders } from '../../system/search-path.ts';
import type { ServiceRecords } from '../records.ts';
import { redactorOf } from '../redactor.ts';
import type { KeeperJob } from './job.ts';

const LOG_DELAY_MS = 500;

function whyNotSpawned({ command, args, cwd }: StdioLaunch, error: unknown): string {
  if (!existsSync(cwd)) return `its working directory ${cwd} does not exist`;
  if (codeOf(error) !== 'ENOENT') return `its command ${command} could not run: ${messageOf(error)}`;
  const isWholeLine = args.length === 0 && command.includes(' ');
  return `its command ${command} was not found${isWholeLine ? '. No shell reads it: put the arguments in "args"' : ''}`;
}

/** One run of a service's start command. */
export class StartAttempt {
  /** Set once the command has ended badly. One that exits with 0 may have left a daemon. */
  failure: string | undefined;
  private readonly at = Date.now();
  private readonly tail = new OutputTail();
  private readonly redactor: Redactor;
  private processes: ProcessIdentity[] = [];
  private logTimer: NodeJS.Timeout | undefined;
  /** The command's process group, for as long as its number cannot have gone to a stranger. */
  private group: number | undefined;
  /** Windows has no groups. There, all that is in a job with this keeper is the service's. */
  private readonly ownJob = process.platform === 'win32' ? Job.open(null) : undefined;

  constructor(
    private readonly job: KeeperJob,
    private readonly records: ServiceRecords,
  ) {
    this.redactor = redactorOf(job.launch, { stateDir: job.home, env: process.env });
  }

  async start(): Promise<void> {
    const { command, args, env, cwd } = this.job.launch;
    this.record();
    this.saveLog();
    const options = { env, cwd, extendEnv: false, cleanup: false, buffer: false, reject: false };
    // On Windows a batch file without a console would open one for each program in it, and a hidden program shows no window.
    const file = findCommand(command, pathFolders(env), cwd) ?? '';
    const isBatchFile = process.platform === 'win32' && /(?:\.(?:cmd|bat)|\\(?:cmd|powershell|pwsh)\.exe)$/i.test(file);
    this.ownJob?.add(process.pid);
    const child = execa(command, args, {
      ...options,
      stdin: 'ignore',
      detached: !isBatchFile,
      windowsHide: isBatchFile,
    });
    if (child.pid === undefined) {
      this.failure = whyNotSpawned(this.job.launch, (await child).cause);
      return;
    }
    this.group = child.pid;
    for (const stream of [child.stdout, child.stderr]) stream?.on('data', (chunk: Buffer) => this.log(chunk));
    child.once('exit', (code, signal) => {
      const end = signal ? `was ended by ${signal}` : `exited with code ${code}`;
      if (code !== 0) this.failure = `it ${end}`;
      this.exited(end);
    });
    await this.recordProcesses();
  }

  async recordProcesses(): Promise<void> {
    const own = this.group === undefined ? [] : [this.group];
    const table = await hostProcesses(process.platform);
    const groups = [...own, ...(this.ownJob?.pids() ?? [])].filter((pid) => pid !== process.pid);
    const family = new Set([...familyOf(table, this.processes), ...inGroups(table, groups)]);
    this.processes = [...family].map(({ pid, started }) => ({ pid, started }));
    if (!this.isSuperseded()) this.record();
  }

  saveLog(): void {
    clearTimeout(this.logTimer);
    this.logTimer = undefined;
    try {
      if (!this.isSuperseded()) this.records.writeLog(this.redactor.text(this.tail.text()));
    } catch {
      // The service writes to us, so a full disk must not end us.
    }
  }

  private record(): void {
    this.records.write('run', { at: this.at, cause: this.job.cause, processes: this.processes });
  }

  /** Whether a later run owns the records by now, or the user has deleted them. */
  private isSuperseded(): boolean {
    return this.records.read('run')?.at !== this.at;
  }

  private exited(end: string): void {
    // What it left in its group is still ours.
    void this.recordProcesses().catch(() => {});
    this.group = undefined;
    process.once('exit', () => {
      this.tail.push(Buffer.from(`[mcp-manager: the start command ${end}]\n`));
      this.saveLog();
    });
  }

  private log(chunk: Buffer): void {
    this.tail.push(chunk);
    this.logTimer ??= setTimeout(() => this.saveLog(), LOG_DELAY_MS).unref();
  }
}
