import { resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { ServerSelector } from '../core/servers.ts';

export interface CommonOptions {
  home?: string;
  json?: boolean;
  yes?: boolean;
  client?: string;
  project?: string;
}

/** Gives a command its line in the help, and examples. */
export function describe(command: Command, description: string, ...examples: string[]): Command {
  const lines = examples.map((line) => `  mcp-manager ${line}`);
  return command.description(description).addHelpText('after', `\nExamples:\n${lines.join('\n')}`);
}

export const jsonOption = (): Option => new Option('--json', 'print JSON');

export const syncedOption = (): Option =>
  new Option('--include-synced', "also put this machine's paths into files that git tracks or an editor syncs");

export const clientsOption = (): Option =>
  new Option('--client <id>', 'only this client; repeat it or use commas for several').argParser(
    (ids, earlier: string[] = []) => [...earlier, ...ids.split(',')],
  );

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Give a whole number above 0.');
  return Number(text);
}

export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** Adds the options that choose among servers of one name. */
export function withSelector(command: Command): Command {
  return command
    .option('--client <id>', 'the client whose server is meant')
    .option('--project <dir>', 'the project whose server is meant', (dir) => resolve(dir));
}

export function selectorOf(name: string, { client, project }: CommonOptions): ServerSelector {
  return { name, client, project };
}
