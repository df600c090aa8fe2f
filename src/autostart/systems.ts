import type { Machine } from '../core/machine.ts';
import { launchAgent } from './launchd.ts';
import { runKeyValue } from './run-key.ts';
import type { StartEntry } from './start-entry.ts';
import { systemdUnit } from './systemd.ts';

export function startEntry(machine: Machine): StartEntry {
  if (machine.platform === 'win32') return runKeyValue(machine);
  return machine.platform === 'darwin' ? launchAgent(machine) : systemdUnit(machine);
}
