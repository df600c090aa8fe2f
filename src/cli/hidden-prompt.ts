import { oneLine } from '../core/text.ts';

/** Asks for a secret in the terminal, without showing it. Empty where the user cancels. */
export async function askHidden(name: string): Promise<string> {
  const { password } = await import('@clack/prompts');
  const answer = await password({ message: `Value of ${oneLine(name)}`, output: process.stderr });
  return typeof answer === 'string' ? answer : '';
}
