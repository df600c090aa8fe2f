import { bundleFile, openBundle } from '../../system/bundles.ts';
import type { CliCommand } from '../command.ts';

export function define(command: CliCommand): void {
  command
    .description('be the stdio MCP server, and serve the dashboard')
    .examples('serve')
    .option('--client <id>', 'the client that this manager serves, if it does not name itself')
    .action(() =>
      openBundle<typeof import('../serve/main.ts')>(bundleFile('serve'))().runServe(command.optsWithGlobals()),
    );
}
