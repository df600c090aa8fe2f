import type { Command } from 'commander';
import { RUN_USAGE } from '../../core/run-arguments.ts';
import { type CommonOptions, contextOf, withExamples } from '../front.ts';

export function addServingCommands(program: Command): void {
  const serve = program
    .command('serve')
    .description('be the stdio MCP server, and serve the dashboard')
    .option('--client <id>', 'the client that this manager serves, if it does not name itself')
    .action(async ({ client }: CommonOptions, command: Command) => {
      const context = contextOf(command);
      await (await import('../serve.ts')).serve({ ...context, caller: { ...context.caller, client } });
    });
  withExamples(serve, 'serve');

  // Only for help: src/main.ts starts a relay without loading all this.
  const run = program
    .command('run')
    .usage(RUN_USAGE)
    .description('be the relay in front of one server; clients launch this')
    .argument('<name>', "the server's name; on its own, an entry of the inventory")
    .argument('[command...]', "after --, the server's own command")
    .option('--client <id>', 'the client that launches it')
    .option('--lazy', 'start the server at the first real request')
    .option('--eager', 'start the server at once')
    .option('--url <url>', 'relay to a remote server')
    .option('--transport <kind>', 'with --url: http or sse')
    .option('--header-env <header=variable>', "with --url: take a header's value from a variable");
  withExamples(
    run,
    'run files -- npx -y @modelcontextprotocol/server-filesystem ~/work',
    'run docs --url https://example.com/mcp',
    'run files',
  );
}
