import { isDeepStrictEqual } from 'node:util';
import { gatewayServerOf } from '../../../plugins/entries/wrapper.ts';
import { splitVariables } from '../../../plugins/variables.ts';
import { ownCommand } from '../../config/own-command.ts';
import { readMarks } from '../../config/secrets-redactor.ts';
import type { ClientEntry } from '../../core/client-entries.ts';
import { type JsonPath, valueAt } from '../../core/json.ts';
import type { Machine } from '../../core/machine.ts';
import { isSecretName, type Marks, secretsIn } from '../../core/redaction/redactor.ts';
import { harmfulNodeOption } from '../../launcher/windows/node-options.ts';
import { Declined, type EntryEditor } from '../engine/editor.ts';
import { loginInUse, stdioEntry, withLaunch, withoutLogin } from '../entries/launch-fields.ts';
import { relayArgv } from '../entries/relay-argv.ts';

const USE_INVENTORY = 'Import it and apply instead.';

function checkAdoptable({ supervised, isManager, command, url }: ClientEntry): void {
  if (supervised || gatewayServerOf(url)) throw new Declined('unchanged', 'It is already supervised.');
  if (isManager) throw new Declined('skipped', 'This is mcp-manager itself.');
  // Some clients split such a command themselves. The relay would look for a program of that whole name.
  if (/^[\w.-]+\s/.test(command ?? '')) {
    throw new Declined('skipped', 'Its command holds arguments too. Move them to `args`, then adopt it.');
  }
}

/** Throws where the entry has a variable that would not get through the launcher unharmed. */
export function checkVariablesPass({ platform }: Machine, { command, env, wrapper }: ClientEntry): void {
  const hasCommand = command !== null && wrapper?.kind !== 'inventory';
  const stripped = platform === 'darwin' && hasCommand && Object.keys(env).find((name) => name.startsWith('DYLD_'));
  if (stripped)
    throw new Declined(
      'skipped',
      `macOS would strip ${stripped} on its way to the relay. Import the server and apply instead.`,
    );
  const option = platform === 'win32' && hasCommand ? harmfulNodeOption(env) : undefined;
  if (!option) return;
  const ways = "Move that to the server's arguments, or import the server and apply.";
  throw new Declined('skipped', `On Windows, the ${option} in its NODE_OPTIONS would apply to the relay too. ${ways}`);
}

/** The command moves with its own spelling, so that releasing needs no memory of it. */
function wrapCommand(editor: EntryEditor, command: JsonPath, args: JsonPath | null, argv: string[]): void {
  const { document } = editor;
  const original = valueAt(document.value, ...command);
  if (args === null) {
    editor.track(document.insertItems(command, 0, [...argv, '--']));
    return;
  }
  const [launcher, ...ours] = argv;
  editor.track(document.insertItems(args, 0, [...ours, '--', document.verbatim(command) ?? original]));
  editor.track(document.set(command, launcher));
}

interface CarriedHeaders {
  flags: string[];
  env: Record<string, string>;
  forwarded: string[];
}

/** Header values travel in the entry's environment, never on a command line. */
export function carryHeaders(
  { target }: EntryEditor,
  { headers, headersFromEnv, variables }: ClientEntry,
): CarriedHeaders {
  const carried: CarriedHeaders = { flags: [], env: {}, forwarded: [] };
  const refuse = (header: string): never => {
    throw new Declined(
      'refused',
      `${target.client.name} cannot pass its ${header} header to a command. ${USE_INVENTORY}`,
    );
  };
  for (const [header, value] of Object.entries(headers)) {
    const [asHeader, asVariable] = (['headers', 'env'] as const).map((field) =>
      splitVariables(value, variables, field),
    );
    if (!isDeepStrictEqual(asHeader, asVariable)) refuse(header);
    let variable = `MCP_HEADER_${header.toUpperCase().replace(/\W/g, '_')}`;
    while (variable in carried.env) variable += '_';
    carried.env[variable] = value;
    carried.flags.push('--header-env', `${header}=${variable}`);
  }
  for (const [header, value] of Object.entries(headersFromEnv)) {
    const variable = /^\$\{env:(\w+)(?::-)?\}$/.exec(value)?.[1] ?? refuse(header);
    carried.forwarded.push(variable);
    carried.flags.push('--header-env', `${header}=${variable}`);
  }
  return carried;
}

export function checkUrl(url: string, { variables }: ClientEntry, marks: Marks): void {
  const parts = splitVariables(url, variables, 'url');
  const hasSecret =
    parts.some((part) => part.kind === 'env' && isSecretName(part.name)) || secretsIn({ url }, marks).length > 0;
  if (hasSecret)
    throw new Declined('refused', `Its URL holds a secret, which a command line would show. ${USE_INVENTORY}`);
  if (!isDeepStrictEqual(parts, splitVariables(url, variables, 'args'))) {
    throw new Declined('refused', `Its URL would not mean the same as an argument. ${USE_INVENTORY}`);
  }
}

function wrapUrl(editor: EntryEditor, entry: ClientEntry, argv: string[], marks: Marks): void {
  const { dialect, client } = editor.target;
  const url = entry.url ?? '';
  checkUrl(url, entry, marks);
  const login = loginInUse(dialect, editor.value());
  const unportable = login.find((field) => ['headersHelper', 'requestOptions', 'authProviderType'].includes(field));
  if (unportable) throw new Declined('refused', `It needs \`${unportable}\`, which only ${client.name} understands.`);
  if (login.length > 0)
    editor.note(`The relay cannot use the client's login. Run \`${ownCommand('login', editor.name)}\`.`);

  const { flags, env, forwarded } = carryHeaders(editor, entry);
  const transport = entry.transport === 'sse' ? ['--transport', 'sse'] : [];
  const fields = stdioEntry(dialect, [...argv, '--url', url, ...transport, ...flags], env, forwarded);
  editor.put(withLaunch(dialect, withoutLogin(editor.value()), fields));
}

/** Puts the relay in front of an entry, in place. */
export function adoptEntry(machine: Machine, editor: EntryEditor): void {
  const entry = editor.entry();
  if (!entry && editor.slot()) throw new Declined('skipped', 'It only adjusts an entry of another file.');
  if (!entry) throw new Declined('skipped', 'It is no longer in the file.');
  checkAdoptable(entry);
  checkVariablesPass(machine, entry);
  const argv = relayArgv(machine, editor.target, editor.name);
  const { command, args } = entry.location;
  if (command === null) wrapUrl(editor, entry, argv, readMarks(machine.stateDir));
  else wrapCommand(editor, command, args, argv);
}
