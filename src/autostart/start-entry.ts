import { userInfo } from 'node:os';
import { defaultStateDir, homeArgs } from '../config/paths.ts';
import { attempt } from '../core/attempt.ts';
import { shortHash } from '../core/hash.ts';
import type { Machine } from '../core/machine.ts';
import { launcherCommand } from '../launcher/launcher.ts';

/** What makes one system start us at login. */
export interface StartEntry {
  /** A file, or a value in the registry. */
  location: string;
  /** The text that this version writes. */
  wanted: string;
  /** Text that every entry of ours holds, however it was edited. */
  mark: string;
  read(): string | undefined;
  /** Undefined removes it. Resolves to the backup of what was there. */
  write(text: string | undefined): Promise<string | null>;
  /** Why it cannot work here, if it cannot. */
  obstacle(): Promise<string | undefined>;
  /** The system has a switch of its own beside the entry. */
  isEnabled(): Promise<boolean>;
  enable(): Promise<void>;
  start(): Promise<void>;
  /** Has the service manager, where there is one, stop our process. */
  stop(): Promise<void>;
  /** Takes back `enable`, also where no service manager answers. */
  disable(): Promise<void>;
  /** Where to look when it does not come up. */
  logHint?: string;
}

export const FILE_MARK = 'Written by mcp-manager';
export const FILE_NOTICE = `${FILE_MARK}. \`mcp-manager autostart off\` removes it.`;
export const RESIDENT_ARGS = ['autostart', 'keep'];

/** Each state folder has its own. The account's home counts and not HOME, as a changed HOME shares the session. */
export function entryName({ stateDir, platform }: Machine): string {
  const comparable = (path: string): string => (platform === 'win32' ? path.toLowerCase() : path);
  const home = attempt(() => userInfo().homedir);
  if (home && comparable(stateDir) === comparable(defaultStateDir(home))) return 'mcp-manager';
  return `mcp-manager-${shortHash(comparable(stateDir)).slice(0, 8)}`;
}

/** It goes through the launcher, which outlasts upgrades and a change of Node. */
export function residentCommand(machine: Machine): [string, ...string[]] {
  // The launcher knows its state folder too, and Windows has no room for a third path.
  const where = machine.platform === 'win32' ? [] : homeArgs(machine);
  return [...launcherCommand(machine), ...RESIDENT_ARGS, ...where];
}
