import type { Command } from 'commander';
import { oneLine, printable } from '../core/text.ts';
import { type Consent, type Context, processContext } from '../servers/context.ts';
import type { CommonOptions } from './options.ts';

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
