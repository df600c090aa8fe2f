import { readPlainSecrets, SECRETS_VERSION, secretsFile } from '../config/secrets.ts';
import type { DefinitionFields } from '../core/definition.ts';
import { UsageError } from '../core/errors.ts';
import { mapStrings, mapValues, stringAt } from '../core/json.ts';
import { type FoundSecret, SecretFinder } from '../core/redaction/entries.ts';
import { MASK } from '../core/redaction/harmless.ts';
import { isDistinctive, LabelledValues } from '../core/redaction/known-values.ts';
import { isSecretName, type Marks } from '../core/redaction/names.ts';
import { REFERENCE, SECRET_REFERENCE } from '../core/references.ts';
import { withOwnLock } from '../system/locks.ts';
import { checkWritable } from '../system/replace.ts';
import { writeVersioned } from '../system/versioned-file.ts';

type Secrets = Record<string, string>;

const MIN_REPEATED_LENGTH = 12;

export const secretReference = (name: string): string => `\${secret:${name}}`;

/** The names behind every `${secret:X}` in some data. */
export function referencedSecrets(data: unknown): string[] {
  return [...JSON.stringify(data ?? null).matchAll(SECRET_REFERENCE)].flatMap(([, name]) => name ?? []);
}

/** The data with the values of the secrets that it names, where they are stored. */
export function withSecretsFilled<T>(data: T, stored: Secrets): T {
  const fill = (whole: string, name: string): string => stringAt(stored, name) || whole;
  return mapStrings(data, (text) => text.replace(SECRET_REFERENCE, fill));
}

const asName = (text: string): string =>
  text
    .toUpperCase()
    .replace(/[^A-Z0-9]+/g, '_')
    .replace(/^_|_$/g, '');

/** What a server's secret is called, after the variable, header or option that holds it. */
export function secretNameOf(server: string, label: string): string {
  const [own, prefix] = [asName(label), asName(server)];
  return own.startsWith(prefix) ? own : `${prefix}_${own}`;
}

/** The longest goes first, and nothing is replaced inside a replacement. */
function replaceFindings(
  text: string,
  findings: readonly FoundSecret[],
  referenceTo: (literal: string) => string,
): string {
  const [longest, ...others] = findings.toSorted((a, b) => b.value.length - a.value.length);
  if (longest === undefined) return text;
  const { value } = longest;
  const labelled = new LabelledValues();
  labelled.add(longest);
  // A common word goes only where its label says that it is the secret. No command line or variable can hold a NUL.
  const marked = isDistinctive(value) ? text : labelled.replace(text, () => '\0');
  const rest = others.filter((other) => other.value !== value);
  return (marked === text ? text.split(value) : marked.split('\0'))
    .map((part) => replaceFindings(part, rest, referenceTo))
    .reduce((joined, part) => joined + referenceTo(value) + part);
}

/**
 * The definition with `${secret:X}` in place of each literal secret, and the values that are not yet among `stored`.
 * A stored secret is never given another value, since other servers may use it.
 */
export function extractSecrets<T extends DefinitionFields>(
  server: string,
  definition: T,
  stored: Readonly<Secrets>,
  marks?: Marks,
): { entry: T; secrets: Secrets } {
  const secrets: Secrets = {};
  const nameFor = (label: string, literal: string): string => {
    const base = secretNameOf(server, label);
    let name = base;
    for (let number = 2; (stored[name] ?? secrets[name] ?? literal) !== literal; number++) name = `${base}_${number}`;
    if (stored[name] === undefined) secrets[name] = literal;
    return name;
  };
  const finder = new SecretFinder(marks);
  // A short secret is replaced only where it was found: elsewhere the same characters mean something else.
  const repeated = finder.inDefinition(definition).filter(({ value }) => value.length >= MIN_REPEATED_LENGTH);
  const hide = (text: string, found: readonly FoundSecret[], ownName?: string): string => {
    const findings = [...found, ...repeated].filter(({ value }) => text.includes(value));
    if (findings.length === 0) return text;
    const referenceTo = (literal: string): string => {
      const { label = '' } = findings.find(({ value }) => value === literal) ?? {};
      const isTelling = label.startsWith('--') || isSecretName(label);
      return secretReference(nameFor(ownName ?? (isTelling ? label : 'secret'), literal));
    };
    const hideDefault = (reference: string, kind: string, name: string, fallback = ''): string =>
      kind === 'env' && !fallback.includes('${') && findings.some(({ value }) => fallback.includes(value))
        ? `\${env:${name}:-${referenceTo(fallback)}}`
        : reference;
    // The odd parts are references already.
    return text
      .split(/(\$\{(?:env|secret):[^}]+\})/)
      .map((part, index) =>
        index % 2 ? part.replace(REFERENCE, hideDefault) : replaceFindings(part, findings, referenceTo),
      )
      .join('');
  };
  const hideInMap = (map: Secrets): Secrets =>
    mapValues(map, (value, key) => hide(value, finder.inVariable(key, value), key));

  const { command, args, env, headers, url } = definition;
  const entry = {
    ...definition,
    ...(env && { env: hideInMap(env) }),
    ...(headers && { headers: hideInMap(headers) }),
    ...(args && { args: args.map((arg, index) => hide(arg, finder.inArgument(args, index))) }),
    ...(url && { url: hide(url, finder.inWord('', url), 'url_secret') }),
    ...(command && { command: command.includes(' ') ? hide(command, finder.inCommand(command)) : command }),
  };
  return { entry, secrets };
}

/** Sets secrets in secrets.json, or deletes those given as undefined. There is no backup, so a deleted secret is gone. */
export async function storeSecrets(
  stateDir: string,
  changes: Readonly<Record<string, string | undefined>>,
): Promise<void> {
  if (Object.keys(changes).length === 0) return;
  await withOwnLock(stateDir, () => {
    checkWritable(secretsFile(stateDir));
    writeVersioned(secretsFile(stateDir), SECRETS_VERSION, { secrets: { ...readPlainSecrets(stateDir), ...changes } });
  });
}

export function checkSecret(name: string, value: string): void {
  if (!/^[\w.-]{1,200}$/.test(name) || name === '__proto__')
    throw new UsageError("A secret's name is made of letters, digits, _, . and -.");
  if (value.trim() === '' || value.includes(MASK))
    throw new UsageError(`No value was given for ${name}, so it is unchanged.`);
  if (value.includes('\0')) throw new UsageError(`The value of ${name} holds a NUL, which no server can be given.`);
}
