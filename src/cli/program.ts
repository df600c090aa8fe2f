import { CommanderError, Help } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { advisedText } from '../config/way-text.ts';
import { commandIndex } from '../core/command-index.ts';
import { Blocked } from '../core/ways.ts';
import { CliCommand } from './command.ts';
import { foldedHelp } from './help.ts';
import { report } from './report.ts';

/** Every command, under its heading in the help. */
const GROUPS: Record<string, Record<string, () => Promise<{ define(command: CliCommand): void }>>> = {
  'Get started:': {
    setup: () => import('./commands/setup.ts'),
    install: () => import('./commands/install.ts'),
    update: () => import('./commands/update.ts'),
    start: () => import('./commands/start.ts'),
    dashboard: () => import('./commands/dashboard.ts'),
    autostart: () => import('./commands/autostart.ts'),
  },
  'Watch and repair:': {
    status: () => import('./commands/status.ts'),
    config: () => import('./commands/config.ts'),
    restart: () => import('./commands/restart.ts'),
    history: () => import('./commands/history.ts'),
    logs: () => import('./commands/logs.ts'),
    pin: () => import('./commands/pin.ts'),
    diagnose: () => import('./commands/diagnose.ts'),
    repair: () => import('./commands/repair.ts'),
    doctor: () => import('./commands/doctor.ts'),
  },
  'Look at servers and their tools:': {
    probe: () => import('./commands/probe.ts'),
    discover: () => import('./commands/discover.ts'),
    inspect: () => import('./commands/inspect.ts'),
    tools: () => import('./commands/tools.ts'),
    call: () => import('./commands/call.ts'),
  },
  "Your clients' files:": {
    inventory: () => import('./commands/inventory.ts'),
    clients: () => import('./commands/clients.ts'),
    adopt: () => import('./commands/adopt.ts'),
    release: () => import('./commands/release.ts'),
    import: () => import('./commands/import.ts'),
    apply: () => import('./commands/apply.ts'),
    export: () => import('./commands/export.ts'),
    undo: () => import('./commands/undo.ts'),
    uninstall: () => import('./commands/uninstall.ts'),
  },
  'Your own inventory:': {
    add: () => import('./commands/add.ts'),
    edit: () => import('./commands/edit.ts'),
    enable: () => import('./commands/enable.ts'),
    disable: () => import('./commands/enable.ts'),
    projects: () => import('./commands/projects.ts'),
    remove: () => import('./commands/remove.ts'),
    restore: () => import('./commands/restore.ts'),
    trash: () => import('./commands/trash.ts'),
    purge: () => import('./commands/purge.ts'),
    secret: () => import('./commands/secret.ts'),
    login: () => import('./commands/login.ts'),
    logout: () => import('./commands/logout.ts'),
    services: () => import('./commands/services.ts'),
  },
  'What clients launch:': {
    serve: () => import('./commands/serve.ts'),
    run: () => import('./commands/run.ts'),
    overview: () => import('./commands/overview.ts'),
  },
};

/** The command line. Where `only` names a command, no other is loaded. `unfolded` help describes every command. */
export async function createProgram(only = '', unfolded = false): Promise<CliCommand> {
  const program = new CliCommand('mcp-manager')
    .description(manifest.description)
    .examples('setup', 'doctor', 'history files --follow')
    .version(manifest.version)
    .option('--home <dir>', 'the state folder (default: MCP_MANAGER_HOME, else ~/.mcp-manager)')
    .configureHelp({
      showGlobalOptions: true,
      formatHelp: (command, help) =>
        command.parent || unfolded ? Help.prototype.formatHelp.call(help, command, help) : foldedHelp(command, help),
    })
    .showHelpAfterError('Add --help for usage.')
    .exitOverride();
  const needsAll = !['--version', '-V', ...Object.values(GROUPS).flatMap(Object.keys)].includes(only);
  for (const [title, commands] of Object.entries(GROUPS)) {
    program.commandsGroup(title);
    for (const [name, load] of Object.entries(commands)) {
      if (needsAll || name === only) (await load()).define(program.command(name, { hidden: name === 'overview' }));
    }
  }
  return program;
}

export async function runCli(args: readonly string[]): Promise<void> {
  // A reader such as `head` may leave early.
  process.stdout.on('error', () => process.exit());
  try {
    await (await createProgram(args[commandIndex(args)], args.includes('--all'))).parseAsync(args, { from: 'user' });
  } catch (error) {
    // Commander has printed its own message.
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
    else report(error instanceof Blocked ? Object.assign(error, { message: advisedText(error) }) : error);
  }
}
