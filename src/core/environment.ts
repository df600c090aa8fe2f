import type { Environment } from './servers.ts';

// Windows takes `Path` and `PATH` for one variable, and a copy of `process.env` no longer does.
const ignoresCase = (): boolean => process.platform === 'win32';

/** A variable's value, as a process with this environment would read it. */
export function variableIn(env: Environment, name: string): string | undefined {
  if (!ignoresCase()) return Object.hasOwn(env, name) ? env[name] : undefined;
  return Object.entries(env).findLast(([key]) => key.toUpperCase() === name.toUpperCase())?.[1];
}

/** The environment with these variables set, each in the place of any that the system takes for the same. */
export function withVariables(env: Environment, variables: Environment): Environment {
  if (!ignoresCase()) return { ...env, ...variables };
  const all = [...Object.entries(env), ...Object.entries(variables)];
  return Object.fromEntries(new Map(all.map((variable) => [variable[0].toUpperCase(), variable])).values());
}

/** For a Node that runs a script of ours. It may be an editor's own, and a server's options are not meant for it. */
export const FOR_OUR_NODE = { NODE_OPTIONS: '', ELECTRON_RUN_AS_NODE: '1' };
