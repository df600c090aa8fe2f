import { type PlatformPath, posix, win32 } from 'node:path';
import { stringAt } from '../src/core/json.ts';
import type { Machine } from '../src/core/machine.ts';
import type { PathRule } from './descriptor.ts';

type Surroundings = Pick<Machine, 'userHome' | 'env' | 'platform' | 'systemRoot'>;

/** The path rules of the machine's home folder, so that a platform can be injected over any file system. */
export function pathsOf({ userHome }: Pick<Machine, 'userHome'>): PlatformPath {
  return userHome.startsWith('/') ? posix : win32;
}

/** The alternatives that a rule offers on a platform. Other Unixes count as Linux. */
function templatesFor(rule: PathRule, platform: NodeJS.Platform): string[] {
  if (typeof rule === 'string' || Array.isArray(rule)) return [rule].flat();
  const key = platform === 'darwin' || platform === 'win32' ? platform : 'linux';
  return [rule[key] ?? rule.default ?? []].flat();
}

function applicationFolder({ userHome, env, platform }: Surroundings): string {
  if (platform === 'darwin') return `${userHome}/Library/Application Support`;
  if (platform === 'win32') return env.APPDATA || `${userHome}/AppData/Roaming`;
  return env.XDG_CONFIG_HOME || `${userHome}/.config`;
}

/** The variables that the path rules in these descriptors depend on. */
export function placeVariables(descriptors: readonly object[]): string[] {
  // `variables` has the forms in which an entry refers to one, such as `$VAR`.
  const rules = JSON.stringify(descriptors, (key, value) => (key === 'variables' ? undefined : value));
  const named = rules.match(/(?<="\$)\w+(?=[/"])/g) ?? [];
  return ['APPDATA', 'XDG_CONFIG_HOME', ...named];
}

function rootOf(head: string, machine: Surroundings): string | undefined {
  if (head === '~') return machine.userHome;
  if (head === '<APP>') return applicationFolder(machine);
  return stringAt(machine.env, head.slice(1)) || undefined;
}

/**
 * A rule's path, or undefined where it has none on this machine. A project's path stays relative,
 * and `*` and `<server>` stay in it.
 */
export function resolvePathRule(rule: PathRule, machine: Surroundings): string | undefined {
  const paths = pathsOf(machine);
  for (const template of templatesFor(rule, machine.platform)) {
    const [head] = /^(?:~|<APP>|\$\w+)(?=\/|$)/.exec(template) ?? [];
    if (head === undefined)
      return paths.normalize(template.startsWith('/') ? (machine.systemRoot ?? '') + template : template);
    const root = rootOf(head, machine);
    if (root !== undefined) return paths.resolve(root + template.slice(head.length));
  }
  return undefined;
}
