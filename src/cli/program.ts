import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { commandIndex } from '../core/command-index.ts';
import { addCatalogCommands } from './commands/catalog.ts';
import { addClientsCommands } from './commands/clients.ts';
import { addDashboardCommands } from './commands/dashboard.ts';
import { addDiagnosisCommands } from './commands/diagnosis.ts';
import { addInventoryCommands } from './commands/inventory.ts';
import { addProbeCommands } from './commands/probe.ts';
import { addRemoteCommands } from './commands/remote.ts';
import { addServicesCommands } from './commands/services.ts';
import { addServingCommands } from './commands/serving.ts';
import { addSetupCommands } from './commands/setup.ts';
import { addSupervisionCommands } from './commands/supervision.ts';
import { addSyncCommands } from './commands/sync.ts';
import { contextOf, withExamples } from './front.ts';
import { report } from './report.ts';
import { showOverview } from './status.ts';

const GROUPS: Record<string, ((program: Command) => void)[]> = {
  'Get started:': [addSetupCommands, addDashboardCommands],
  'Watch and repair:': [addSupervisionCommands, addDiagnosisCommands],
  'Look at servers and their tools:': [addProbeCommands, addCatalogCommands],
  "Your clients' files:": [addClientsCommands, addSyncCommands],
  'Your own inventory:': [addInventoryCommands, addRemoteCommands, addServicesCommands],
  'What clients launch:': [addServingCommands],
};

export function createProgram(): Command {
  const program = new Command('mcp-manager')
    .description(manifest.description)
    .version(manifest.version)
    .option('--home <dir>', 'the state folder (default: MCP_MANAGER_HOME, else ~/.mcp-manager)')
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError('Add --help for usage.')
    .exitOverride();
  for (const [title, adders] of Object.entries(GROUPS)) {
    program.commandsGroup(title);
    for (const add of adders) add(program);
  }
  const overview = program
    .command('overview', { hidden: true })
    .action((): Promise<void> => showOverview(contextOf(overview)));
  return withExamples(program, 'setup', 'doctor', 'history files --follow');
}

/** With no command, a person gets an overview and a client gets the MCP server. */
function withDefaultCommand(args: readonly string[]): readonly string[] {
  return args.length === commandIndex(args) ? [...args, process.stdin.isTTY ? 'overview' : 'serve'] : args;
}

export async function runCli(args: readonly string[]): Promise<void> {
  // A reader such as `head` may leave early.
  process.stdout.on('error', () => process.exit());
  try {
    await createProgram().parseAsync(withDefaultCommand(args), { from: 'user' });
  } catch (error) {
    // Commander has printed its own message.
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
    else report(error);
  }
}
