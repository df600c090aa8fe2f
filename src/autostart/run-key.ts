import type { Machine } from '../core/machine.ts';
import { writeBackup } from '../system/backups.ts';
import { readValue, removeValue, valuePath, writeText } from '../system/windows/registry.ts';
import { startDetached } from './resident.ts';
import { entryName, RESIDENT_ARGS, residentCommand, type StartEntry } from './start-entry.ts';

const RUN = 'Software\\Microsoft\\Windows\\CurrentVersion\\Run';
/** The switches of Settings and Task Manager. An odd first byte is off. */
const APPROVED = 'Software\\Microsoft\\Windows\\CurrentVersion\\Explorer\\StartupApproved\\Run';
const MAX_LENGTH = 260;

/** No shell reads the line, and a path holds no quote. Only a backslash before the closing quote would be syntax. */
const quoted = (word: string): string => (/^[\w-]+$/.test(word) ? word : `"${word.replace(/\\+$/, '$&$&')}"`);

export function runKeyValue(machine: Machine): StartEntry {
  const name = entryName(machine);
  // Windows gives the program a console window, which closes as soon as it has handed over to a process without one.
  const line = [...residentCommand(machine), '--detach'].map(quoted).join(' ');
  // As text it ends in a line break, like a file.
  const read = (): string | undefined => readValue(RUN, name)?.toString('utf16le').replace(/\0*$/, '\n');
  const approve = async (): Promise<void> => removeValue(APPROVED, name);
  return {
    location: valuePath(RUN, name),
    wanted: `${line}\n`,
    mark: RESIDENT_ARGS.join(' '),
    read,
    async write(text) {
      const before = read();
      const backup = before === undefined ? null : writeBackup(machine.stateDir, `${name}.txt`, before);
      if (text === undefined) removeValue(RUN, name);
      else writeText(RUN, name, text.trimEnd());
      return backup;
    },
    async obstacle() {
      if (line.length <= MAX_LENGTH) return undefined;
      return `Windows starts no command of over ${MAX_LENGTH} characters at login, and ours has ${line.length}. Use a state folder with a shorter path.`;
    },
    isEnabled: async () => (readValue(APPROVED, name)?.[0] ?? 0) % 2 === 0,
    enable: approve,
    start: () => startDetached(machine),
    stop: async () => {},
    disable: approve,
  };
}
