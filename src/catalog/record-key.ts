// What tells servers of one name apart, so that each has its own pins. Secrets are no part of it: they may be rotated.
import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { KEYCHAIN_PLACEHOLDER } from '../config/keychain.ts';
import { isOpaque } from '../core/redaction/randomness.ts';
import { MASK, withoutEvidentSecrets, withoutSecrets } from '../core/redaction/redactor.ts';
import type { Launch } from '../core/servers.ts';
import { SOURCE_FILE } from '../packages/local-source.ts';
import { canonical } from '../system/folders.ts';

export interface KeyedLaunch {
  launch: Launch;
  /** The names of the launch's variables that its entry sets. */
  ownVariables?: readonly string[];
}

export interface RecordKey {
  command: string[];
  folder: string[];
  settings: string[];
}

/** These only help to start a server. */
const FOR_STARTING = /^(?:PATH|MCP_MANAGER_\w+)$/i;

const masked = (text: string): string => text.replace(KEYCHAIN_PLACEHOLDER, MASK);

/** A script that is named by a relative path is another program in each folder. */
function folderOfScript(launch: Launch): string[] {
  if (launch.transport !== 'stdio') return [];
  const isOwnScript = (word: string): boolean =>
    SOURCE_FILE.test(word) && !isAbsolute(word) && existsSync(join(launch.cwd, word));
  return launch.command.startsWith('.') || [launch.command, ...launch.args].some(isOwnScript)
    ? [canonical(launch.cwd)]
    : [];
}

/** Many servers choose their tools by a variable or a header, such as one that makes them read-only. */
function settingsOf({ launch, ownVariables = [] }: KeyedLaunch): string[] {
  const given =
    launch.transport === 'stdio'
      ? Object.fromEntries(ownVariables.map((name) => [name, launch.env[name]]))
      : launch.headers;
  return Object.entries(withoutEvidentSecrets(given))
    .filter(([name, value]) => value && !isOpaque(value) && !masked(value).includes(MASK) && !FOR_STARTING.test(name))
    .map(([name, value]) => `${name.toUpperCase()}=${value}`)
    .sort();
}

export function recordKeyOf(keyed: KeyedLaunch): RecordKey {
  const { launch } = keyed;
  const words = launch.transport === 'stdio' ? [launch.command, ...launch.args] : [launch.url];
  return {
    command: withoutSecrets(words.map(masked)),
    folder: folderOfScript(launch),
    settings: settingsOf(keyed),
  };
}
