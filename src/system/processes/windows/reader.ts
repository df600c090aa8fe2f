import { ACCESS, nativeFunction, withProcess } from '../../windows/api.ts';
import type { ProcessReader, Usage } from '../row.ts';
import { commandLineOf, environmentOf, hasNoConsole, outputPipesOf, workingDirectoryOf } from './parameters.ts';
import { listProcesses, type WindowsRow } from './table.ts';

const ioCounters = nativeFunction('kernel32.dll', 'int GetProcessIoCounters(intptr_t, void *)');
const tcpTable = nativeFunction(
  'iphlpapi.dll',
  'uint32_t GetExtendedTcpTable(void *, void *, int, uint32_t, int, int)',
);

/** From the start of 1601, where Windows counts from, to that of 1970. */
const EPOCH_MS = 11_644_473_600_000;
const OWNER_PID_LISTENER = 3;
/** The rows of MIB_TCPTABLE_OWNER_PID and MIB_TCP6TABLE_OWNER_PID. */
const LISTENERS = [
  { family: 2, size: 24, port: 8, pid: 20 },
  { family: 23, size: 56, port: 20, pid: 52 },
];

/** IO_COUNTERS ends in the bytes read, written and otherwise moved. Sockets count as the last. */
function ioBytes(pid: number): number {
  const counters = Buffer.alloc(48);
  withProcess(pid, ACCESS.query, (handle) => ioCounters(handle, counters));
  return [24, 32, 40].reduce((sum, offset) => sum + Number(counters.readBigUInt64LE(offset)), 0);
}

function listenerOn(port: number): number | undefined {
  for (const row of LISTENERS) {
    const [table, size] = [Buffer.alloc(1 << 18), Buffer.alloc(4)];
    size.writeUInt32LE(table.length);
    if (tcpTable(table, size, 0, row.family, OWNER_PID_LISTENER, 0) !== 0) continue;
    for (let index = 0; index < table.readUInt32LE(); index++) {
      const at = 4 + index * row.size;
      if (table.readUInt16BE(at + row.port) === port) return table.readUInt32LE(at + row.pid);
    }
  }
  return undefined;
}

/** Its CPU time is averaged over its life. */
function usageOf({ memoryBytes, cpuTime, startedAt }: WindowsRow): Usage {
  const uptimeMs = Math.max(1, Date.now() + EPOCH_MS - startedAt);
  return { memoryBytes, cpuPercent: (100 * cpuTime) / uptimeMs, uptimeMs };
}

export const windowsReader: ProcessReader<WindowsRow> = {
  readTable: async () => listProcesses(),
  details: {
    commandLine: async (pid) => commandLineOf(pid),
    pipes: async (pid) => outputPipesOf(pid),
    identifiesPipes: false,
    isDetached: hasNoConsole,
    ioBytes,
    environment: environmentOf,
    workingDirectory: workingDirectoryOf,
  },
  async describe(rows) {
    // Security software takes a try at the system's own processes for an attack.
    const login = rows.find(({ pid }) => pid === process.pid)?.login;
    return rows.map((row) => ({ ...row, commandLine: row.login === login ? commandLineOf(row.pid) : '' }));
  },
  usage: async (rows) => new Map(rows.map((row) => [row.pid, usageOf(row)])),
  listenerOn: async (port) => listenerOn(port),
};
