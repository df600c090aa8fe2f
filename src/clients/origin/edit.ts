import { isAbsolute } from 'node:path';
import { recognise } from '../../../plugins/entries/wrapper.ts';
import { splitVariables } from '../../../plugins/variables.ts';
import type { ConfiguredServer, VariableField } from '../../core/client-entries.ts';
import { UserError } from '../../core/errors.ts';
import { stringAt } from '../../core/json.ts';
import type { RunArguments } from '../../core/run-arguments.ts';
import type { Environment } from '../../core/servers.ts';
import { serverArgv } from '../launch-view.ts';
import { ClientView } from './client-view.ts';
import type { RelayStart, StartedRelay } from './types.ts';

/** The file may have changed though the entry has not. */
function readsFile({ variables }: ConfiguredServer, text: string, field: VariableField): boolean {
  return splitVariables(text, variables, field).some(({ kind }) => kind === 'file');
}

function runAfterEdit(view: ClientView, after: ConfiguredServer): RunArguments {
  const { origin: before, relay } = view;
  const { run } = relay.start;
  const given = new Map(serverArgv(before).map((word, index) => [word, run.command[index]]));
  if (before.url !== null) given.set(before.url, run.url);
  const fill = (word: string): string =>
    (readsFile(after, word, 'args') ? undefined : given.get(word)) ?? view.fill(after, word, 'args');

  const command = serverArgv(after).map(fill);
  if (command.length > 0) return { ...run, command, url: undefined, transport: undefined, headerVariables: {} };
  const written = recognise(after.wrapper?.argv ?? []);
  if (typeof written !== 'object' || (written.url === undefined && written.name !== run.name))
    throw new UserError('The entry no longer runs this relay.');
  const { url, transport, headerVariables } = written;
  return { ...run, command, url: url && fill(url), transport, headerVariables };
}

function envAfterEdit(view: ClientView, after: ConfiguredServer): Environment {
  const { origin: before, relay } = view;
  const isKept = (name: string): boolean =>
    before.env[name] === after.env[name] && !readsFile(after, after.env[name] ?? '', 'env');
  const edited = Object.entries(after.env).filter(([name]) => !isKept(name));
  for (const [, text] of edited) view.fill(after, text, 'env');
  const expansion = view.expansion({ ...after, env: Object.fromEntries(edited) });
  const appended = expansion.client.environment.appendsPath && edited.some(([name]) => name === 'PATH');
  const wanted = after.forwardedEnv.filter((name) => !before.forwardedEnv.includes(name));
  const unknown = [...wanted, ...(appended ? ['PATH'] : [])].find((name) => !view.knowsVariable(name));
  if (unknown) throw new UserError(`Only the client has the value of ${unknown}.`);

  const fresh = expansion.environment();
  const fromEnvFile = after.envFile === null ? [] : Object.keys(fresh).filter((it) => fresh[it] !== view.env[it]);
  const named = [before, after].flatMap(({ env, forwardedEnv, removedEnv }) => [
    ...Object.keys(env),
    ...forwardedEnv,
    ...removedEnv,
  ]);
  const env = { ...relay.start.env };
  for (const name of [...named, ...fromEnvFile]) {
    if (Object.hasOwn(after.env, name) && isKept(name)) continue;
    if (stringAt(fresh, name) === undefined) delete env[name];
    else env[name] = fresh[name];
  }
  return env;
}

function cwdAfterEdit(view: ClientView, after: ConfiguredServer): string {
  if (view.origin.cwd === after.cwd) return view.relay.start.cwd;
  if (!isAbsolute(view.fill(after, after.cwd ?? '.', 'cwd')) && !view.knowsProject)
    throw new UserError('Only the client knows which folder it has open.');
  return view.expansion(after).directory();
}

/**
 * How the client would start the relay, now that its entry has become `after`. Throws a UserError where any part of
 * that cannot be worked out: half an edit could send the old password to a new host.
 * What was not edited keeps the value that the client gave it.
 */
export function startAfterEdit(relay: StartedRelay, before: ConfiguredServer, after: ConfiguredServer): RelayStart {
  const view = new ClientView(relay, before);
  return { run: runAfterEdit(view, after), env: envAfterEdit(view, after), cwd: cwdAfterEdit(view, after) };
}
