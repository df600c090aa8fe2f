import { resolve } from 'node:path';
import { splitVariables } from '../../plugins/variables.ts';
import type { ClientEntry, VariableField, Wrapper } from '../core/client-entries.ts';
import type { Machine } from '../core/machine.ts';

/** What a client itself starts or connects to. For a supervised entry, that is the relay. */
export interface LaunchView {
  argv: string[];
  url: string | null;
  /** Fills in variables as the client would, for a rule that may hold them too. */
  fill(text: string, field: VariableField): string;
}

/** The server's own command line, where the entry holds it. */
export const serverArgv = ({ wrapper, command, args }: ClientEntry): string[] =>
  command === null || wrapper?.kind === 'inventory' ? [] : [command, ...args];

export const writtenArgv = (entry: ClientEntry): string[] => [...(entry.wrapper?.argv ?? []), ...serverArgv(entry)];

/** The state folder that an entry's relay is given, or else ours. */
export const stateDirOf = ({ stateDir }: Wrapper, machine: Machine): string =>
  stateDir === null ? machine.stateDir : resolve(machine.userHome, stateDir);

export function launchView(entry: ClientEntry, env: Readonly<Record<string, string | undefined>>): LaunchView {
  const fill = (text: string, field: VariableField): string =>
    splitVariables(text, entry.variables, field)
      .map((part) => (part.kind === 'env' ? (env[part.name] ?? part.fallback ?? part.text) : part.text))
      .join('');
  const argv = writtenArgv(entry).map((word) => fill(word, 'args'));
  return { argv, url: argv.length > 0 || entry.url === null ? null : fill(entry.url, 'url'), fill };
}
