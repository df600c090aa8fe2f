import type { RunCommand } from '../run.ts';
import { pidUsage } from './pid-usage.ts';
import type { ProcessReader, ProcessRow } from './row.ts';

function columnsOf(output: string): string[][] {
  if (output === '') throw new Error('The running processes could not be listed.');
  return output
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([pid = '']) => /^\d+$/.test(pid));
}

const PS_COLUMNS = 'pid=,ppid=,pgid=,state=,time=,lstart=,ucomm=';

/** macOS's `ps` marks a session's leader, but does not say which session a process is in. */
function withSessions(rows: readonly ProcessRow[]): ProcessRow[] {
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

function parsePs(output: string): ProcessRow[] {
  const living = columnsOf(output).filter(([, , , state = '']) => !state.startsWith('Z'));
  return withSessions(
    living.map(([pid, parent, group, state = '', time = '', ...rest]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      session: state.includes('s') ? Number(pid) : 0,
      startedAt: Date.parse(rest.slice(0, 5).join(' ')) || 0,
      name: rest.slice(5).join(' '),
      cpuTime: time.split(':').reduce((seconds, part) => seconds * 60 + Number(part), 0),
      suspended: state.startsWith('T'),
    })),
  );
}

// Dates are compared as text, so the caller's language and time zone must not show in them.
const PS = ['LC_ALL=C', 'TZ=UTC', '/bin/ps', '-Aww', '-o', 'pid=,lstart=,args='];
const PS_ROW = /^ *(\d+) +(\w+ \w+ +\d+ [\d:]+ \d+) +(.*)$/gm;

export function macReader(run: RunCommand): ProcessReader {
  return {
    readTable: async () => parsePs(await run('/bin/ps', ['-A', '-o', PS_COLUMNS])),
    details: {
      identifiesPipes: false,
      ioBytes: () => 0,
      environment: () => undefined,
      workingDirectory: () => undefined,
      commandLine: (pid) => run('/bin/ps', ['-ww', '-o', 'args=', '-p', String(pid)]),
      pipes: async (pid) =>
        (await run('/usr/sbin/lsof', ['-a', '-p', String(pid), '-d', '0-2', '-Ft'])).match(/^t(?:PIPE|unix)$/gm) ?? [],
    },
    usage: pidUsage,
    listenerOn: async () => undefined,
    async describe(rows) {
      const byPid = new Map(rows.map((row) => [row.pid, row]));
      return [...(await run('/usr/bin/env', PS)).matchAll(PS_ROW)].flatMap(
        ([, pid, started = '', commandLine = '']) => {
          const row = byPid.get(Number(pid));
          return row ? { ...row, started, commandLine } : [];
        },
      );
    },
  };
}
