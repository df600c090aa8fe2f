#!/usr/bin/env node
import { argvAfterRun } from './core/command-index.ts';
import { bundleFile, openBundle } from './system/bundles.ts';

// A relay runs for each connection, so it starts without loading the rest of the command line.
const args = process.argv.slice(2);
const relayArgv = argvAfterRun(args);
if (relayArgv) void openBundle<typeof import('./cli/relay.ts')>(bundleFile('relay'))().runRelayCommand(relayArgv);
else void openBundle<typeof import('./cli/program.ts')>(bundleFile('cli'))().runCli(args);
