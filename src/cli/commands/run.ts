import { RUN_USAGE } from '../../core/run-arguments.ts';
import type { CliCommand } from '../command.ts';

/** Only for help: src/main.ts starts a relay without loading the command line. */
export function define(command: CliCommand): void {
  command
    .description('be the relay in front of one server; clients launch this')
    .examples(
      'run files -- npx -y @modelcontextprotocol/server-filesystem ~/work',
      'run docs --url https://example.com/mcp',
      'run files',
    )
    .usage(RUN_USAGE)
    .argument('<name>', "the server's name; on its own, an entry of the inventory")
    .argument('[command...]', "after --, the server's own command")
    .option('--client <id>', 'the client that launches it')
    .option('--lazy', 'start the server at the first real request')
    .option('--eager', 'start the server at once')
    .option('--url <url>', 'relay to a remote server')
    .option('--transport <kind>', 'with --url: http or sse')
    .option('--header-env <header=variable>', "with --url: take a header's value from a variable");
}
