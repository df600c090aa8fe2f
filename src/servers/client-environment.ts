// The manager that serves the page may have been started by any client, so its variables say nothing of another's.
import { neededVariables, unsetVariables } from '../clients/launch.ts';
import type { Cause, Diagnosis } from '../core/diagnosis.ts';
import { variableIn } from '../core/environment.ts';
import { REFERENCE } from '../core/references.ts';
import type { Environment } from '../core/servers.ts';
import type { Context } from './context.ts';
import type { KnownServer } from './load.ts';

/** What a wrong or missing value of a variable can look like, wherever in the entry that stands. */
const OF_A_VALUE = new Set<Cause>(['missing-env', 'auth-required', 'unreachable', 'crash', 'hang', 'unknown']);
const OF_THE_NETWORK = new Set<Cause>(['unreachable', 'tls-untrusted']);
const LOOPBACK = /\blocalhost\b|\b127\.0\.0\.1\b|::1\b/;

function seenEnvironment({ clientEnvironments = [] }: Context, { configured }: KnownServer): Environment | undefined {
  const loadsIt = clientEnvironments.filter(({ client }) => client === configured?.client);
  return loadsIt.find(({ project }) => configured?.project === null || configured?.project === project)?.env;
}

/** The context for starting a copy of this server: with the environment of its client's window, where one is seen. */
export function asItsClient(context: Context, server: KnownServer): Context {
  const env = seenEnvironment(context, server);
  return env ? { ...context, env } : context;
}

/** The variables that an entry takes from its client, and those of them that have no value here. */
function variablesOf(context: Context, { configured, definition }: KnownServer): { taken: string[]; unset: string[] } {
  const references = [...JSON.stringify((configured ? configured.definition : definition) ?? '').matchAll(REFERENCE)];
  const own = references.flatMap(([, kind, name = '', fallback]) =>
    kind === 'env' && fallback === undefined && !Object.hasOwn(configured?.env ?? {}, name) ? name : [],
  );
  const unset = own.filter((name) => variableIn(context.env, name) === undefined);
  if (!configured) return { taken: own, unset };
  return { taken: [...own, ...neededVariables(configured)], unset: [...unset, ...unsetVariables(context, configured)] };
}

/** What the client's environment may have that would explain this failure, as the end of a sentence. */
function mayDiffer(context: Context, server: KnownServer, { cause, summary, evidence }: Diagnosis): string | undefined {
  const { configured, definition, descriptor } = server;
  const written = configured?.definition ?? configured ?? definition;
  if (!written) return undefined;
  const { command, args, cwd, url, env } = { command: '', args: [], cwd: '', url: '', env: {}, ...written };
  const wordsOf = (data: unknown): string[] => JSON.stringify(data).match(/\w+/g) ?? [];
  const { taken, unset } = variablesOf(context, server);
  const inCommand = wordsOf([command, args, cwd, url]);
  const lacking = unset.filter((name) => OF_A_VALUE.has(cause) || inCommand.includes(name));
  if (lacking.length > 0) return `a value for ${[...new Set(lacking)].join(', ')}`;
  if (taken.length > 0 && cause === 'auth-required') return `another value for ${[...new Set(taken)].join(', ')}`;

  const isWritten = (word: string): boolean => /^[A-Z][A-Z\d_]+$/.test(word) && wordsOf([args, env]).includes(word);
  const inherits = configured?.transport === 'stdio' && descriptor?.environment.inherits !== 'listed';
  if (cause === 'missing-env' && inherits && !wordsOf(summary).some(isWritten)) return 'the variable that it lacks';

  const hasProxy = Object.entries(context.env).some(([name, value]) => value && /^https?_proxy$/i.test(name));
  const isLocal = LOOPBACK.test([url, summary, ...evidence].join(' '));
  return OF_THE_NETWORK.has(cause) && (hasProxy || !isLocal) ? 'other settings for a proxy or certificates' : undefined;
}

/** A fresh copy's failure, which does not blame the entry where the page's environment may be at fault. */
export function withDoubt(context: Context, server: KnownServer, failure: Diagnosis): Diagnosis {
  const what = context.caller.isPage && !seenEnvironment(context, server) && mayDiffer(context, server, failure);
  if (!what) return failure;
  const client = server.descriptor?.name ?? 'its client';
  return {
    ...failure,
    isUnsure: true,
    permanent: false,
    summary: `We cannot see the environment of ${client}, which may have ${what}. A copy with the dashboard's own fails: ${failure.summary}`,
    fix: `Nothing, if it works in ${client}. Otherwise: ${failure.fix}`,
  };
}
