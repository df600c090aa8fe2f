import { resolve } from 'node:path';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { forPeople } from '../core/diagnosis.ts';
import type { ServerSelector } from '../core/servers.ts';
import { oneLine, printable } from '../core/text.ts';
import { type Consent, type Context, processContext } from '../servers/context.ts';

export interface CommonOptions {
  home?: string;
  json?: boolean;
  yes?: boolean;
  client?: string;
  project?: string;
}

async function askInTerminal(question: string): Promise<Consent> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return 'unavailable';
  const { confirm } = await import('@clack/prompts');
  const answer = await confirm({ message: printable(question), initialValue: false, output: process.stderr });
  return answer === true ? 'yes' : 'no';
}

/** The context for a command: `--yes` or a prompt gives consent, and progress goes to stderr. */
export function contextOf(command: Command): Context {
  const { home, yes } = command.optsWithGlobals<CommonOptions>();
  return {
    ...processContext(home),
    confirm: async (question) => (yes ? 'yes' : askInTerminal(question)),
    progress: (message) => process.stderr.write(`${oneLine(message)}\n`),
  };
}

export function jsonOption(): Option {
  return new Option('--json', 'print JSON');
}

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Give a whole number above 0.');
  return Number(text);
}

export function commaList(items: string, earlier: string[] = []): string[] {
  return [...earlier, ...items.split(',')];
}

/** Adds the options that choose among servers of one name. */
export function withSelector(command: Command): Command {
  return command
    .option('--client <id>', 'the client whose server is meant')
    .option('--project <dir>', 'the project whose server is meant', (dir) => resolve(dir));
}

export function selectorOf(name: string, { client, project }: CommonOptions): ServerSelector {
  return { name, client, project };
}

export function withExamples(command: Command, ...examples: string[]): Command {
  return command.addHelpText('after', `\nExamples:\n${examples.map((line) => `  mcp-manager ${line}`).join('\n')}`);
}

/** Prints a result as JSON or as text. `render` gets a copy whose strings cannot drive a terminal. */
export function show<T>(options: CommonOptions, result: T, render: (result: T) => string): void {
  const json = JSON.stringify(result, null, 2);
  const tame = (_key: string, value: unknown): unknown => (typeof value === 'string' ? printable(value) : value);
  process.stdout.write(`${options.json ? json : forPeople(render(JSON.parse(json, tame)))}\n`);
}
