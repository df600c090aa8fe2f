import { commandLine } from '../core/text.ts';
import { type Advised, type ByWay, forWay } from '../core/ways.ts';
import { flagsOf, ownCommand } from './own-command.ts';

type Wording = {
  /** Completes "To …". */
  goal: string;
  /** How a tool's caller does it. Without one, only the user can. */
  argument?: string;
} & ({ flags: string } | { argv: string[] });

const quoted = JSON.stringify;
const add = (...words: string[]): string => `add ${commandLine(words)}`;

const WORDINGS: ByWay<Wording> = {
  // `edit` and `enable` meet conflicts too, and their --force is about calls.
  overwrite: ({ isForeign }) =>
    isForeign
      ? { goal: 'replace that entry', flags: 'apply it by name with --force' }
      : { goal: 'overwrite it', flags: 'apply with --force' },
  include: ({ verb }) => ({ goal: `${verb} it anyway`, flags: 'name it', argument: 'name it in `names`' }),
  project: ({ project }) => ({ goal: 'change it anyway', flags: add('--project', project) }),
  prefer: ({ choice }) => ({
    goal: 'choose it',
    flags: `import it with --prefer ${choice}`,
    argument: `import it with prefer ${quoted(choice)}`,
  }),
  copy: ({ client, project }) => ({
    goal: `change only that of ${client}`,
    flags: add('--client', client, ...flagsOf({ project })),
    argument: `give client ${quoted(client)}${project ? ` and project ${quoted(project)}` : ''}`,
  }),
  'of-project': ({ project }) => ({
    goal: 'choose one',
    flags: add('--project', project),
    argument: `give project ${quoted(project)}`,
  }),
  'restore-as': () => ({ goal: 'restore it under another name', flags: add('--as', 'NAME') }),
  'update-existing': () => ({ goal: 'change it', flags: 'add --update or --replace' }),
  name: ({ suggestion }) => ({
    goal: 'give it one',
    argv: ['import', suggestion, '--from', 'FILE'],
    argument: `call again with names [${quoted(suggestion)}]`,
  }),
  rename: () => ({
    goal: 'have both',
    flags: 'rename it in the document',
    argument: 'rename it in the document',
  }),
  'all-copies': () => ({ goal: 'give all the same', flags: add('--all') }),
  'all-windows': () => ({ goal: 'restart it there', flags: add('--all-windows'), argument: 'set allWindows' }),
  'include-synced': () => ({ goal: 'change it anyway', flags: add('--include-synced') }),
  'with-secrets': () => ({ goal: 'copy it anyway', flags: 'apply with --with-secrets' }),
  adopt: ({ name, client }) => ({
    goal: 'give it a relay',
    argv: ['adopt', name, ...flagsOf({ client }), '--write'],
    argument: `call mcp_apply with action "adopt" and names [${quoted(name)}]`,
  }),
  'adopt-privately': () => ({ goal: 'supervise it and leave the file as it is', argv: ['adopt', '--private'] }),
  remove: ({ name, client }) => ({
    goal: 'remove it',
    argv: ['remove', name, ...flagsOf({ client })],
    argument: `call mcp_remove_server with client ${quoted(client)}`,
  }),
  probe: ({ name }) => ({ goal: 'list its tools by name', argv: ['probe', name], argument: 'call mcp_probe' }),
  restore: ({ name }) => ({ goal: 'get it back', argv: ['restore', name] }),
  edit: ({ name }) => ({ goal: 'replace that', argv: ['edit', name], argument: 'call mcp_save_server' }),
  update: ({ name }) => ({
    goal: 'update that one',
    argv: ['update', name],
    argument: `call mcp_install with name ${quoted(name)}`,
  }),
  enable: ({ name, client, project }) => ({
    goal: 'change that',
    argv: ['enable', name, ...flagsOf({ client, project })],
  }),
  'show-tool': ({ name, client, tool }) => ({
    goal: 'change that',
    argv: ['edit', name, ...flagsOf({ client }), '--show', tool],
  }),
  'add-to-project': ({ name, project }) => ({ goal: 'choose this one', argv: ['projects', project, '--add', name] }),
  'set-secret': ({ name }) => ({ goal: 'set its value', argv: ['secret', 'set', name] }),
  'replace-key': ({ variable, name, client, project }) => ({
    goal: `replace that of ${client}`,
    argv: ['secret', 'set', variable, '--server', name, '--client', client, ...flagsOf({ project })],
    argument: `call mcp_save_server with name ${quoted(name)}, client ${quoted(client)} and secret ${quoted(variable)}`,
  }),
  'pin-version': ({ version }) => ({
    goal: 'pin the version',
    flags: add('--to', version),
    argument: `give version ${quoted(version)}`,
  }),
  'find-package': ({ url }) => ({ goal: 'find its package', argv: ['discover', url] }),
  'ask-client': ({ client }) => ({ goal: 'ask', argv: ['inventory', '--client', client, '--yes'] }),
  'skip-undo': () => ({ goal: 'give it up', argv: ['undo', '--skip'] }),
};

function sentence(wording: Wording, reader: 'user' | 'assistant'): string {
  const { goal, argument } = wording;
  if (reader === 'assistant' && argument) return `To ${goal}, ${argument}.`;
  if ('argv' in wording)
    return `To ${goal}, ${reader === 'user' ? 'run' : 'the user can run'}: ${ownCommand(...wording.argv)}`;
  return `To ${goal}, ${reader === 'user' ? '' : 'the user can use the command line and '}${wording.flags}.`;
}

/** A message with its ways forward: flags and commands for the user, and arguments for an assistant. */
export function advisedText({ message, ways = [] }: Advised, reader: 'user' | 'assistant' = 'user'): string {
  const sentences = [...new Set(ways.map((way) => sentence(forWay(WORDINGS, way), reader)))];
  // A command ends without a full stop, so that it can be copied.
  return [message, ...sentences].reduce(
    (text, next) => text + (text === message || text.endsWith('.') ? ' ' : '\n') + next,
  );
}

/** A result as a tool gives it. */
export function forAssistant<Result extends object>(result: Result & { notices?: readonly Advised[] }): Result {
  const worded = ({ ways, ...rest }: Advised): Advised => ({
    ...rest,
    message: advisedText({ ...rest, ways }, 'assistant'),
  });
  return result.notices ? { ...result, notices: result.notices.map(worded) } : result;
}
