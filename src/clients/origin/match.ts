import { delimiter, isAbsolute } from 'node:path';
import { splitVariables } from '../../../plugins/variables.ts';
import type { ConfiguredServer, VariableField } from '../../core/client-entries.ts';
import { unlessRefused } from '../../core/errors.ts';
import { stringAt } from '../../core/json.ts';
import type { RunArguments } from '../../core/run-arguments.ts';
import { matchesWildcard } from '../../core/wildcard.ts';
import { ancestors } from '../../system/disk.ts';
import { canonical } from '../../system/folders.ts';
import { serverArgv } from '../launch-view.ts';
import { ClientView } from './client-view.ts';
import type { StartedRelay } from './types.ts';

/** Stands for any text, in a value that only the client could fill in. No argument or variable can hold it. */
const ANY = '\0';

function fits(pattern: string, actual: string | undefined): boolean {
  return actual !== undefined && matchesWildcard(actual, pattern, ANY);
}

/** The folder that the entry names, where we can work it out. */
function folderOf(entry: ConfiguredServer, view: ClientView): string | undefined {
  return unlessRefused(() => {
    const folder = entry.cwd === null ? undefined : view.fill(entry, entry.cwd, 'cwd');
    const isAnchored = folder !== undefined && (isAbsolute(folder) || entry.project !== null);
    return isAnchored ? canonical(view.expansion(entry).directory()) : undefined;
  });
}

function isInProject({ project }: ConfiguredServer, { machine }: StartedRelay): boolean {
  return project === null || ancestors(machine.cwd).includes(canonical(project));
}

/** Whether the client, starting this entry, would have started the relay just as it was. */
function wouldStart(entry: ConfiguredServer, relay: StartedRelay): boolean {
  const { run, env, cwd } = relay.start;
  const view = new ClientView(relay, entry);
  const expansion = view.expansion(entry);
  const patternOf = (text: string, field: VariableField): string =>
    splitVariables(text, entry.variables, field)
      .map((part) => {
        if (part.kind === 'literal') return part.text;
        return part.kind === 'env' && view.knows(part) ? expansion.text(part.text, field) : ANY;
      })
      .join('');

  const written = entry.wrapper?.kind === 'url' ? [entry.url ?? ''] : serverArgv(entry);
  const given = run.url === undefined ? run.command : [run.url];
  const sameArgv =
    written.length === given.length && written.every((word, index) => fits(patternOf(word, 'args'), given[index]));
  const sameVariables = Object.entries(entry.env).every(([name, text]) => {
    const isAppended = name === 'PATH' && expansion.client.environment.appendsPath;
    return fits((isAppended ? ANY + delimiter : '') + patternOf(text, 'env'), stringAt(env, name));
  });
  const sameHeaders = Object.keys(entry.headersFromEnv).join() === Object.keys(run.headerVariables).join();
  const folder = folderOf(entry, view);
  const sameFolder = folder === undefined ? isInProject(entry, relay) : folder === canonical(cwd);
  return sameArgv && sameVariables && sameHeaders && sameFolder;
}

/** What an entry sets that the relay cannot have inherited. An entry that sets more explains the relay better. */
function evidenceOf(entry: ConfiguredServer, relay: StartedRelay): string[] {
  const { parentEnv, start } = relay;
  const isEvidence = ([name, text]: [string, string]): boolean =>
    text === start.env[name] && stringAt(parentEnv, name) !== text;
  const variables = Object.entries(entry.env).filter(isEvidence);
  const hasFolder = folderOf(entry, new ClientView(relay, entry)) !== undefined;
  return [...variables.map(([name]) => `env.${name}`), ...(hasFolder ? ['cwd'] : [])];
}

/** The entries of this client that run a relay under this name. An entry for the gateway starts none itself. */
export function namesakesOf(servers: readonly ConfiguredServer[], { name, client }: RunArguments): ConfiguredServer[] {
  return servers.filter(
    ({ wrapper, client: owner, alsoReadBy }) =>
      wrapper?.name === name &&
      wrapper.argv.length > 0 &&
      (client === undefined || [owner, ...alsoReadBy].includes(client)),
  );
}

/** The one entry that started this relay. A copied entry keeps its run name, so that alone decides nothing. */
export function findOrigin(namesakes: readonly ConfiguredServer[], relay: StartedRelay): ConfiguredServer | undefined {
  const possible = namesakes.filter((entry) => wouldStart(entry, relay));
  const loaded = possible.filter(({ enabled, overriddenBy }) => enabled && overriddenBy === null);
  const rivals = (loaded.length > 0 ? loaded : possible).map((entry) => ({ entry, facts: evidenceOf(entry, relay) }));
  const explainsMore = (one: string[], other: string[]): boolean =>
    one.length > other.length && other.every((fact) => one.includes(fact));
  const best = rivals.find((one) => rivals.every((other) => other === one || explainsMore(one.facts, other.facts)));
  if (!best) return undefined;

  // The client may have read its file before the last edit, so that the true entry no longer fits.
  const { parentEnv, start } = relay;
  const isUnexplained = (name: string): boolean =>
    !Object.hasOwn(best.entry.env, name) && ![undefined, stringAt(parentEnv, name)].includes(stringAt(start.env, name));
  const others = namesakes.filter((entry) => !possible.includes(entry) && isInProject(entry, relay));
  return others.some(({ env }) => Object.keys(env).some(isUnexplained)) ? undefined : best.entry;
}
