import type { ClientEntry, VariableField } from '../../src/core/client-entries.ts';
import type { DefinitionFields } from '../../src/core/definition.ts';
import { REFERENCE } from '../../src/core/references.ts';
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
export function ourSpelling(part: Part, folders: Folders): string | undefined {
  if (part.kind === 'env') return `\${env:${part.name}${part.fallback === undefined ? '' : `:-${part.fallback}`}}`;
  if (part.kind === 'builtin') return builtinValue(part, folders);
  // Text that is literal to the client may read as a reference to us.
  return part.kind === 'literal' && part.text.search(REFERENCE) < 0 ? part.text : undefined;
}

export const asReference = (variable: string): string => `\${env:${variable}}`;

export function mapValues(map: Record<string, string>, change: (value: string) => string): Record<string, string> {
  return Object.fromEntries(Object.entries(map).map(([name, value]) => [name, change(value)]));
}

function withoutEmpty(definition: DefinitionFields): DefinitionFields {
  const hasContent = (value: unknown): boolean =>
    typeof value === 'string' || (value !== undefined && Object.keys(value ?? {}).length > 0);
  return Object.fromEntries(Object.entries(definition).filter(([, value]) => hasContent(value)));
}

/** An entry as our inventory would hold it. What only its client can fill in stays as written, and is in `unresolved`. */
export function toDefinition(
  entry: ClientEntry,
  folders: Folders,
): { definition: DefinitionFields; unresolved: string[] } {
  const unresolved = new Set<string>();
  const convertPart = (part: Part): string => {
    const ours = ourSpelling(part, folders);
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
    return { definition: withoutEmpty({ url, transport: entry.transport, headers }), unresolved: [...unresolved] };
  }
  if (entry.envFile !== null) unresolved.add(`envFile ${entry.envFile}`);
  const forwarded = Object.fromEntries(entry.forwardedEnv.map((name) => [name, asReference(name)]));
  const definition = withoutEmpty({
    command: convert('command')(entry.command ?? ''),
    args: entry.args.map(convert('args')),
    env: { ...forwarded, ...mapValues(entry.env, convert('env')) },
    cwd: entry.cwd === null ? undefined : convert('cwd')(entry.cwd),
  });
  return { definition, unresolved: [...unresolved] };
}
