#!/usr/bin/env node
import { argvAfterRun, commandIndex, plainServeOptions } from './core/command-index.ts';
import { bundleFile, openBundle } from './system/bundles.ts';

const given = process.argv.slice(2);
// With no command, a person gets an overview and a client gets the MCP server.
const args = given.length === commandIndex(given) ? [...given, process.stdin.isTTY ? 'overview' : 'serve'] : given;

// A relay runs for each connection and a manager for each window, so they start without the rest of the command line.
const [relayArgv, serving] = [argvAfterRun(args), plainServeOptions(args)];
if (relayArgv) void openBundle<typeof import('./cli/relay.ts')>(bundleFile('relay'))().runRelayCommand(relayArgv);
else if (serving) void openBundle<typeof import('./cli/serve/main.ts')>(bundleFile('serve'))().runServe(serving);
else void openBundle<typeof import('./cli/bundle.ts')>(bundleFile('cli'))().runCli(args);
