// What `add`, `edit` and `install` have in common.
import { resolve } from 'node:path';
import type { DefinitionFields } from '../core/definition.ts';
import { UsageError } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';

// The message leaves the word out, as it may be a secret.
function toMap(argv: string[] | undefined, pattern: RegExp, usage: string): Record<string, string> | undefined {
  const pairs = argv?.map((word) => {
    const [, key, value] = pattern.exec(word) ?? [];
    if (key === undefined) throw new UsageError(`Write each as ${usage}.`);
    return [key, value];
  });
  return pairs && Object.fromEntries(pairs);
}

export interface LaunchOptions {
  url?: string;
  env?: string[];
  header?: string[];
  cwd?: string;
}

export function variablesAndHeaders({ env, header }: LaunchOptions): Pick<DefinitionFields, 'env' | 'headers'> {
  return {
    env: toMap(env, /^([^=]+)=(.*)$/s, '--env NAME=value'),
    headers: toMap(header, /^([^\s:=]+)[:=]\s*(.*)$/, '--header "Name: value"'),
  };
}

/** The fields that say what starts, from the options and the words after `--`. Those not given are undefined. */
export function launchFields([command, ...args]: string[], { url, env, header, cwd }: LaunchOptions): JsonObject {
  const isAddress = url === undefined && args.length === 0 && /^https?:\/\//i.test(command ?? '');
  // A new command without arguments drops the old command's.
  const noArgs = command === undefined ? undefined : null;
  return {
    ...(isAddress ? { url: command } : { command, args: args.length > 0 ? args : noArgs, url }),
    ...variablesAndHeaders({ env, header }),
    // Clients start servers from other folders than this one.
    cwd: cwd === undefined || cwd.startsWith('${') ? cwd : resolve(cwd),
  };
}
