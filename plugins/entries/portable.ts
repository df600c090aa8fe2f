import type { ClientEntry, VariableField } from '../../src/core/client-entries.ts';
import type { DefinitionFields, ServerDefinition } from '../../src/core/definition.ts';
import { mapValues } from '../../src/core/json.ts';
import { REFERENCE } from '../../src/core/references.ts';
import { isEmpty } from '../formats/values.ts';
import { pathsOf } from '../places.ts';
import { type Part, splitVariables } from '../variables.ts';

/** The folders that a client's own variables stand for. */
export interface Folders {
  userHome: string;
  project: string | null;
}

export function builtinValue({ name }: Part & { kind: 'builtin' }, folders: Folders): string | undefined {
  if (name === 'userHome') return folders.userHome;
  if (name === 'pathSeparator') return pathsOf(folders).sep;
  if (folders.project === null) return undefined;
  return name === 'workspaceFolder' ? folders.project : pathsOf(folders).basename(folders.project);
}

/** A part in our own syntax, or undefined where we have no way to say it. */
function inOurSyntax(part: Part, folders: Folders): string | undefined {
  if (part.kind === 'env') return `\${env:${part.name}${part.fallback === undefined ? '' : `:-${part.fallback}`}}`;
  if (part.kind === 'builtin') return builtinValue(part, folders) ?? asReference(part.name);
  // Text that is literal to the client may read as a reference to us.
  return part.kind === 'literal' && part.text.search(REFERENCE) < 0 ? part.text : undefined;
}

export const asReference = (variable: string): string => `\${env:${variable}}`;

/** A definition as the inventory holds it: without empty fields, and without the transport that a command implies. */
export function inventoryFields(definition: ServerDefinition): DefinitionFields {
  const isNeeded = ([key, value]: [string, unknown]): boolean =>
    value !== undefined && !isEmpty(value) && !(key === 'transport' && value === 'stdio');
  return Object.fromEntries(Object.entries(definition).filter(isNeeded));
}

/** An entry in our own syntax. What only its client can fill in stays as written, and is in `unresolved`. */
export function toDefinition(
  entry: ClientEntry,
  folders: Folders,
): { definition: ServerDefinition; unresolved: string[] } {
  const unresolved = new Set<string>();
  const convertPart = (part: Part): string => {
    const ours = inOurSyntax(part, folders);
    if (ours === undefined)
      unresolved.add(part.kind === 'literal' ? (part.text.match(REFERENCE)?.[0] ?? '') : part.text);
    return ours ?? part.text;
  };
  const convert = (field: VariableField) => (text: string) =>
    splitVariables(text, entry.variables, field).map(convertPart).join('');

  if (entry.transport !== 'stdio') {
    const url = convert('url')(entry.url ?? '');
    // A relay's header may come from a variable that the entry itself sets.
    const own = new Map(Object.entries(entry.env).map(([name, value]) => [asReference(name), convert('env')(value)]));
    const fromEnv = mapValues(entry.headersFromEnv, (reference) => own.get(reference) ?? reference);
    const headers = { ...mapValues(entry.headers, convert('headers')), ...fromEnv };
    return { definition: { url, transport: entry.transport, headers }, unresolved: [...unresolved] };
  }
  const forwarded = Object.fromEntries(entry.forwardedEnv.map((name) => [name, asReference(name)]));
  const definition: ServerDefinition = {
    transport: 'stdio',
    command: convert('command')(entry.command ?? ''),
    args: entry.args.map(convert('args')),
    env: { ...forwarded, ...mapValues(entry.env, convert('env')) },
    cwd: entry.cwd === null ? undefined : convert('cwd')(entry.cwd),
    envFile: entry.envFile === null ? undefined : convert('cwd')(entry.envFile),
  };
  return { definition, unresolved: [...unresolved] };
}
