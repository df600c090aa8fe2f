import { printable } from '../core/text.ts';
import type { Context } from '../servers/context.ts';
import type { CliCommand } from './command.ts';
import { coloredDiff } from './output.ts';

/** A context whose questions begin with a diff. That comes before the prompt, whose own text is drawn again as the user types. */
export function askingWithDiff(command: CliCommand): { context: Context; canAsk: boolean } {
  const context = command.context();
  const canAsk = !command.opts().yes && process.stdin.isTTY === true && process.stderr.isTTY === true;
  const confirm: Context['confirm'] = (question) => {
    const lines = question.split('\n');
    const last = lines.pop() ?? '';
    if (canAsk) process.stderr.write(`${coloredDiff(printable(lines.join('\n')))}\n`);
    return context.confirm(last);
  };
  return { context: { ...context, confirm }, canAsk };
}
