import { variableIn } from '../../core/environment.ts';
import type { Environment } from '../../core/servers.ts';

/** These run code, take a port, write files or forbid what a relay does. */
const INTRUSIVE =
  /^-(?:r$|-(?:require|import|inspect|input-type|(?:cpu|heap)-prof|(?:experimental-)?(?:loader|permission|policy|default-type)))/;

/** On Windows no shell can set a server's NODE_OPTIONS aside, so the launcher's Node gets them too. This one would harm. */
export function harmfulNodeOption(env: Environment): string | undefined {
  const words = variableIn(env, 'NODE_OPTIONS')?.replaceAll('"', '').split(/\s+/) ?? [];
  const names = words.map((word) => word.replace(/=.*/, ''));
  const isHarmful = (name: string): boolean =>
    name.startsWith('-') ? INTRUSIVE.test(name) || !process.allowedNodeEnvironmentFlags.has(name) : /[$%{]/.test(name);
  return names.find(isHarmful);
}
