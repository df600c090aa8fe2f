import { resolve } from 'node:path';
import { Command } from 'commander';
import { oneLine, printable } from '../core/text.ts';
import { type Consent, type Context, processContext } from '../servers/context.ts';
import { say, showText } from './output.ts';

export async function askInTerminal(question: string): Promise<Consent> {
  if (!process.stdin.isTTY || !process.stderr.isTTY) return 'unavailable';
  const { confirm } = await import('@clack/prompts');
  const answer = await confirm({ message: printable(question), initialValue: false, output: process.stderr });
  return answer === true ? 'yes' : 'no';
}

/** Commander's command, with the options and steps that ours share. */
export class CliCommand extends Command {
  override createCommand(name?: string): CliCommand {
    return new CliCommand(name);
  }

  examples(...lines: string[]): this {
    return this.addHelpText('after', `\nExamples:\n${lines.map((line) => `  mcp-manager ${line}`).join('\n')}`);
  }

  jsonOption(): this {
    return this.option('--json', 'print JSON');
  }

  get wantsJson(): boolean {
    return this.opts().json === true;
  }

  /** Whether a person reads the output as it comes, and can answer. */
  get isInteractive(): boolean {
    return !this.wantsJson && [process.stdin, process.stdout, process.stderr].every(({ isTTY }) => isTTY);
  }

  /** Adds the options that choose among servers of one name. `scope` reads them. */
  scopeOptions(): this {
    this.option('--client <id>', 'the client whose server is meant');
    return this.option('--project <dir>', 'the project whose server is meant', (dir) => resolve(dir));
  }

  scope(): { client?: string; project?: string } {
    const { client, project } = this.opts();
    return { client, project };
  }

  /** `--yes` or a prompt gives consent, and progress goes to stderr. */
  context(): Context {
    const { home, yes } = this.optsWithGlobals<{ home?: string; yes?: boolean }>();
    return {
      ...processContext(home),
      confirm: async (question) => (yes ? 'yes' : askInTerminal(question)),
      progress: (message) => process.stderr.write(`${oneLine(message)}\n`),
    };
  }

  /** Prints a result as JSON or as text, and sets the exit code. */
  show<T>(result: T, render: (result: T) => string, ok = true): void {
    if (this.wantsJson) say(JSON.stringify(result, null, 2));
    else showText(result, render);
    if (!ok) process.exitCode = 1;
  }
}
