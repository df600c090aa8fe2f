import type { RunCommand } from '../run.ts';
import type { HostProcess, ProcessReader, Usage } from './row.ts';

/** Each look costs a program's start, so one listing holds all that is ever asked of a row. */
type MacRow = HostProcess & Omit<Usage, 'uptimeMs'>;

// `ps` words dates and decimals by the caller's language and time zone, and a laptop's zone changes while it runs.
// Without a character set, it spells the ë of a path as `M-CM-+`.
const PS = ['-i', 'LC_CTYPE=UTF-8', 'TZ=UTC', '/bin/ps', '-ww'];
// Both the name and the arguments may hold spaces, so they stand at the two ends.
const COLUMNS = 'ucomm=,pid=,ppid=,pgid=,state=,time=,rss=,%cpu=,lstart=,args=';
const ROW =
  /^(.{0,16}?) +(\d+) +(\d+) +(\d+) +([A-Z?]\S*) +([\d:.-]+) +(\d+) +([\d.]+) +(\w{3} \w{3} [ \d]\d [\d:]{8} \d{4}) *(.*)$/gm;
const NAME_LENGTH = 16;

/** `ps` writes a tab and a line break in octal, and leaves a backslash as it is. */
const unescaped = (args: string): string => args.replaceAll('\\011', '\t').replaceAll('\\012', '\n').trim();

/** A title that Node sets, as in `npm exec`, renames its process on Linux. Here it only replaces the arguments. */
function nameOf(program: string, commandLine: string): string {
  const isRetitled = program === 'node' && /^(?!node\b)\w[^\s/]*(?: |$)/.test(commandLine);
  return isRetitled ? commandLine.slice(0, NAME_LENGTH) : program;
}

function parseRow(columns: RegExpExecArray): MacRow[] {
  const [, program = '', pid, parent, group, state = '', time = '', kibibytes, cpu, started = '', args = ''] = columns;
  if (state.startsWith('Z')) return [];
  const commandLine = unescaped(args);
  return [
    {
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      session: state.includes('s') ? Number(pid) : 0,
      started,
      startedAt: Date.parse(`${started} UTC`),
      name: nameOf(program, commandLine),
      commandLine,
      cpuTime: time.split(':').reduce((seconds, part) => seconds * 60 + Number(part), 0),
      suspended: state.startsWith('T'),
      memoryBytes: Number(kibibytes) * 1024,
      // The scheduler's own average, which favours the last seconds.
      cpuPercent: Number(cpu),
    },
  ];
}

/** macOS's `ps` marks a session's leader, but does not say which session a process is in. */
function withSessions(rows: readonly MacRow[]): MacRow[] {
  const byPid = new Map(rows.map((row) => [row.pid, row]));
  return rows.map((row) => {
    let top = row;
    for (let steps = 0; top.session === 0 && steps < rows.length; steps++) {
      const above = (top.group === top.pid ? undefined : byPid.get(top.group)) ?? byPid.get(top.parent);
      // An orphan's parent is the first process, whose session it does not share.
      if (!above || above.pid <= 1) break;
      top = above;
    }
    return { ...row, session: top.session || top.group };
  });
}

export function macReader(run: RunCommand): ProcessReader<MacRow> {
  const ps = (...args: string[]): Promise<string> => run('/usr/bin/env', [...PS, ...args]);
  // Without these options it would ask the network for the names of hosts and ports.
  const lsof = (...args: string[]): Promise<string> => run('/usr/sbin/lsof', ['-nP', ...args]);
  return {
    async readTable() {
      const rows = [...(await ps('-A', '-o', COLUMNS)).matchAll(ROW)].flatMap(parseRow);
      // It exits with 0 even when the system refuses it the table.
      if (rows.length === 0) throw new Error('The running processes could not be listed.');
      return withSessions(rows);
    },
    details: {
      identifiesPipes: false,
      ioBytes: () => 0,
      environment: () => undefined,
      workingDirectory: () => undefined,
      commandLine: async (pid) => unescaped(await ps('-o', 'args=', '-p', String(pid))),
      pipes: async (pid) => (await lsof('-a', '-d', '0-2', '-Ft', '-p', String(pid))).match(/^t(?:PIPE|unix)$/gm) ?? [],
    },
    describe: async (rows) => [...rows],
    usage: async (rows) =>
      new Map(
        rows.map(({ pid, memoryBytes, cpuPercent, startedAt }) => [
          pid,
          { memoryBytes, cpuPercent, uptimeMs: Math.max(0, Date.now() - startedAt) },
        ]),
      ),
    async listenerOn(port) {
      const [pid] = /^\d+$/m.exec(await lsof('-t', `-iTCP:${port}`, '-sTCP:LISTEN')) ?? [];
      return pid === undefined ? undefined : Number(pid);
    },
  };
}
