import type { Command } from 'commander';
import { checkEverything } from '../../operations/diagnosis/diagnose.ts';
import { describeCheckup } from '../../views/diagnosis.ts';
import { contextOf } from '../context.ts';
import { type CommonOptions, describe, jsonOption, withSelector } from '../options.ts';
import { show } from '../output.ts';
import { timeoutOption } from '../timeout-option.ts';

export function define(command: Command): void {
  describe(
    command,
    'diagnose every server, and exit with 1 if there is a problem',
    'doctor',
    'doctor --client claude-code --json',
  );
  withSelector(command)
    .addOption(timeoutOption())
    .addOption(jsonOption())
    .action(async ({ json, client, project, timeout: timeoutMs }: CommonOptions & { timeout?: number }) => {
      const checkup = await checkEverything(contextOf(command), { client, project }, { timeoutMs });
      show({ json }, checkup, (shown) => describeCheckup(shown), checkup.ok);
    });
}
