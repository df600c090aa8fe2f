import type { Command } from 'commander';
import { commaList, contextOf, withExamples } from '../front.ts';
import type { SetupOptions } from '../setup.ts';
import { syncedOption } from '../synced-option.ts';

export function addSetupCommands(program: Command): void {
  const setup = program
    .command('setup')
    .description('be guided through adopting your servers and adding the manager to your clients')
    .option('--client <id>', 'only this client; repeat it or use commas for several', commaList)
    .addOption(syncedOption())
    .option('-y, --yes', 'agree to every step')
    .action(async (options: SetupOptions) => (await import('../setup.ts')).setup(contextOf(setup), options));
  withExamples(setup, 'setup', 'setup --client claude-code,cursor --yes');

  const start = program
    .command('start')
    .description("a first look: this machine's servers, the dashboard, and what to do next")
    .action(async () => (await import('../start.ts')).start(contextOf(start)));
  withExamples(start, 'start');
}
