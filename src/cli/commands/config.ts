import type { Command } from 'commander';
import { serverConfigs } from '../../operations/supervision/config.ts';
import { configsText } from '../../views/config.ts';
import { contextOf } from '../context.ts';
import { type CommonOptions, describe, jsonOption, withSelector } from '../options.ts';
import { show } from '../output.ts';

export function define(command: Command): void {
  describe(command, 'show how servers are launched, and which entry wins', 'config', 'config files --json');
  withSelector(command)
    .argument('[name]')
    .addOption(jsonOption())
    .action(async (name: string | undefined, options: CommonOptions) =>
      show(options, await serverConfigs(contextOf(command), { ...options, name }), configsText),
    );
}
