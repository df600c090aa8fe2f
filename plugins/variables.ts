import type { VariableField, VariableForm, VariableSyntax } from '../src/core/client-entries.ts';

type Builtin = 'workspaceFolder' | 'workspaceFolderBasename' | 'userHome' | 'pathSeparator';

/** In our own syntax, `${env:NAME}` with one of these names stands for the folder that the client has open. */
export const isOpenFolder = (name: string): boolean => name === 'workspaceFolder' || name === 'workspaceFolderBasename';

type Meaning =
  | { kind: 'literal' }
  | { kind: 'env'; name: string; fallback?: string }
  | { kind: 'file'; path: string }
  | { kind: 'builtin'; name: Builtin }
  /** Only the client knows the value: an answer to a prompt, an editor setting, JavaScript. */
  | { kind: 'opaque' };

/** A stretch of a value, with `text` as it is written. */
export type Part = Meaning & { text: string };

interface Form {
  pattern: RegExp;
  meaning(groups: (string | undefined)[]): Meaning;
  serialize?(name: string): string;
}

/** A pattern that matches without a name has met something that only the client can fill in. */
const env = ([name, fallback]: (string | undefined)[]): Meaning =>
  name === undefined ? { kind: 'opaque' } : { kind: 'env', name, fallback };
const file = ([path = '']: (string | undefined)[]): Meaning => ({ kind: 'file', path });
const home = (): Meaning => ({ kind: 'builtin', name: 'userHome' });

// In the order in which they are tried. Repeats are bounded, so a long value costs linear time.
const FORMS: Record<VariableForm, Form> = {
  '!!js': {
    pattern: /^!!js (?:process\.env\.(\w+)$|[\s\S]*)/y,
    meaning: env,
    serialize: (name) => `!!js process.env.${name}`,
  },
  '~': { pattern: /^~(?=[\\/]|$)/y, meaning: home },
  '${userHome}': { pattern: /\$\{userHome\}/y, meaning: home },
  '${workspaceFolder}': {
    pattern: /\$\{(?:(workspaceFolder|workspaceFolderBasename|pathSeparator)|\/)\}/y,
    meaning: ([name = 'pathSeparator']) => ({ kind: 'builtin', name: name as Builtin }),
  },
  '${env:VAR}': { pattern: /\$\{env:([^{}]{1,200})\}/y, meaning: env, serialize: (name) => `\${env:${name}}` },
  '{env:VAR}': { pattern: /\{env:([^{}]{1,200})\}/y, meaning: env, serialize: (name) => `{env:${name}}` },
  '${{ secrets.VAR }}': {
    pattern: /\$\{\{ {0,9}(?:secrets\.(\w{1,200})|[^{}]{1,200}) {0,9}\}\}/y,
    meaning: env,
    serialize: (name) => `\${{ secrets.${name} }}`,
  },
  '${file:path}': { pattern: /\$\{file:([^{}]{1,1000})\}/y, meaning: file },
  '{file:path}': { pattern: /\{file:([^{}]{1,1000})\}/y, meaning: file },
  '${input:id}': {
    pattern: /\$\{(?:(?:input|config|command|workspaceFolder):[^{}]{1,200}|cwd|execPath|workspaceRoot|file\w{0,30})\}/y,
    meaning: () => ({ kind: 'opaque' }),
  },
  '${VAR:-default}': { pattern: /\$\{([A-Za-z_]\w{0,200}):-([^{}]{0,1000})\}/y, meaning: env },
  '${VAR}': {
    pattern: /\$\{(?:([A-Za-z_]\w{0,200})|user_config\.[^{}]{1,200})\}/y,
    meaning: env,
    serialize: (name) => `\${${name}}`,
  },
  $VAR: { pattern: /\$([A-Za-z_]\w*)/y, meaning: env },
};

function formsIn(syntax: VariableSyntax, field: VariableField): Form[] {
  if (!syntax.fields.includes(field)) return [];
  const used = (form: string): boolean =>
    syntax.forms.includes(form as VariableForm) && (form !== '~' || ['command', 'args', 'cwd'].includes(field));
  return Object.entries(FORMS).flatMap(([form, rule]) => (used(form) ? [rule] : []));
}

function variableAt(text: string, index: number, forms: Form[]): Part | undefined {
  for (const { pattern, meaning } of forms) {
    pattern.lastIndex = index;
    const match = pattern.exec(text);
    if (match) return { ...meaning(match.slice(1)), text: match[0] };
  }
  return undefined;
}

/** Splits a value into literal text and the variables that the client sees in it. */
export function splitVariables(text: string, syntax: VariableSyntax, field: VariableField): Part[] {
  const forms = formsIn(syntax, field);
  const parts: Part[] = [];
  let done = 0;
  for (const { index } of text.matchAll(/^[!~]|[${]/g)) {
    const variable = index < done ? undefined : variableAt(text, index, forms);
    if (!variable) continue;
    if (index > done) parts.push({ kind: 'literal', text: text.slice(done, index) });
    parts.push(variable);
    done = index + variable.text.length;
  }
  if (done < text.length) parts.push({ kind: 'literal', text: text.slice(done) });
  return parts;
}

/** Whether the client would alter this text, were it meant literally. */
export function wouldExpand(text: string, syntax: VariableSyntax, field: VariableField): boolean {
  return splitVariables(text, syntax, field).some((part) => part.kind !== 'literal');
}

/** How the client writes an environment variable in this field, or undefined where it cannot. */
export function serializeVariable(
  { name, fallback }: { name: string; fallback?: string },
  syntax: VariableSyntax,
  field: VariableField,
): string | undefined {
  const forms = formsIn(syntax, field);
  if (isOpenFolder(name)) return forms.includes(FORMS['${workspaceFolder}']) ? `\${${name}}` : undefined;
  if (fallback !== undefined && forms.includes(FORMS['${VAR:-default}'])) return `\${${name}:-${fallback}}`;
  if (fallback !== undefined && !(fallback === '' && syntax.unset === 'empty')) return undefined;
  const serialized = forms.find((form) => form.serialize)?.serialize?.(name);
  return serialized ?? (forms.includes(FORMS.$VAR) ? `$${name}` : undefined);
}
