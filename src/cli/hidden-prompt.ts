import { oneLine } from '../core/text.ts';
import { hintOf, type TemplateInput } from '../inventory/template.ts';
import { inputsOf, type ValueRequest } from '../servers/context.ts';

/** Asks for a secret in the terminal, without showing it. Empty where the user cancels. */
export async function askHidden(name: string): Promise<string> {
  const { password } = await import('@clack/prompts');
  const answer = await password({ message: `Value of ${oneLine(name)}`, output: process.stderr });
  return typeof answer === 'string' ? answer : '';
}

async function askFor(input: TemplateInput): Promise<string> {
  const { name, secret, choices } = input;
  const label = hintOf(input) ? `${name} (${hintOf(input)})` : name;
  if (secret) return askHidden(label);
  const { select, text } = await import('@clack/prompts');
  const shown = { message: `Value of ${oneLine(label)}`, output: process.stderr };
  const options = choices?.map((value) => ({ value, label: oneLine(value) }));
  const answer = await (options ? select({ ...shown, options }) : text(shown));
  return typeof answer === 'string' ? answer : '';
}

/** Undefined without a terminal, and where the user leaves out a required value. */
export async function askValuesInTerminal(request: ValueRequest): Promise<Record<string, string> | undefined> {
  if (!process.stdin.isTTY) return undefined;
  const values: Record<string, string> = {};
  for (const input of inputsOf(request)) {
    const value = (await askFor(input)).trim();
    if (value) values[input.name] = value;
    else if (input.required) return undefined;
  }
  return values;
}
