import { mapValues } from '../core/json.ts';
import type { InventoryEntry } from '../core/settings.ts';

/** A value that only the user has. */
export interface TemplateInput {
  name: string;
  secret: boolean;
  required: boolean;
  /** The publisher's words. */
  description?: string;
  /** What stood in its place, or what its publisher shows as a sample. */
  example?: string;
  default?: string;
  choices?: string[];
  format?: 'number' | 'boolean' | 'filepath';
  /** Each line of its value gives its argument once more. */
  repeated?: boolean;
}

/** A server as a registry or a README describes it, with `${input:NAME}` wherever it leaves a value open. */
export interface ServerTemplate {
  entry: Omit<InventoryEntry, 'args'>;
  /** The words of a group stay or go together, as an option and its value do. */
  args: string[][];
  inputs: TemplateInput[];
}

const MAX_HINT_LENGTH = 300;
const INPUT = /\$\{input:([^{}]+)\}/g;

export const inputReference = (name: string): string => `\${input:${name}}`;

/** What to show beside an input's name when asking for it. */
export function hintOf({ required, description, example, choices }: TemplateInput): string {
  const sample = example && !example.startsWith('${') && `in place of ${example}`;
  const parts = [
    !required && 'optional',
    description?.replace(/\.$/, '') ?? sample,
    choices && `one of ${choices.join(', ')}`,
  ];
  return parts.filter(Boolean).join('; ').slice(0, MAX_HINT_LENGTH);
}

const plain = (name: string): string => name.toUpperCase().replace(/[^A-Z\d]/g, '');

/** `--api-key`, `Api-Key` and `API_KEY` are one name, as a shell's variable can spell only the last. */
export const isSameInput = (a: string, b: string): boolean => plain(a) === plain(b);

/** For a user who gives arguments of their own, in place of the plain ones that would be asked for. */
export function withoutAskedArguments(template: ServerTemplate): ServerTemplate {
  const asked = template.inputs.filter((input) => input.default === undefined).map(({ name }) => inputReference(name));
  const args = template.args.filter(([word = '', ...more]) => more.length > 0 || !asked.includes(word));
  return { ...template, args };
}

/** A name that no other input has. */
export function freeInputName(label: string, inputs: readonly TemplateInput[]): string {
  const base = label.replace(/[^\w.-]+/g, '_').replace(/^[-_.]+|_+$/g, '') || 'value';
  let name = base;
  for (let number = 2; inputs.some((input) => input.name === name); number++) name = `${base}_${number}`;
  return name;
}

/** An argument, variable or header is left out where one of its inputs has no value. */
export function fillTemplate(template: ServerTemplate, values: ReadonlyMap<string, string>): InventoryEntry {
  const inputsIn = (text: string): TemplateInput[] =>
    template.inputs.filter(({ name }) => text.includes(inputReference(name)));
  const isComplete = (text: string): boolean => inputsIn(text).every(({ name }) => values.has(name));
  const fill = (text: string, from = values): string => text.replace(INPUT, (whole, name) => from.get(name) ?? whole);
  const fillMap = (map: Record<string, string> = {}): Record<string, string> =>
    mapValues(Object.fromEntries(Object.entries(map).filter(([, text]) => isComplete(text))), (text) => fill(text));
  const fillGroup = (words: string[]): string[] => {
    if (!words.every(isComplete)) return [];
    const { name = '' } = words.flatMap(inputsIn).find(({ repeated }) => repeated) ?? {};
    const lines = (values.get(name) ?? '').split('\n');
    return lines.flatMap((line) => words.map((word) => fill(word, new Map(values).set(name, line))));
  };

  const { command, url, cwd, env, headers, ...options } = template.entry;
  const fields = {
    command: command && fill(command),
    args: template.args.flatMap(fillGroup),
    env: fillMap(env),
    cwd: cwd && fill(cwd),
    url: url && fill(url),
    headers: fillMap(headers),
  };
  const used = Object.entries(fields).filter(([, value]) => Object.keys(value ?? {}).length > 0);
  return { ...Object.fromEntries(used), ...options };
}
