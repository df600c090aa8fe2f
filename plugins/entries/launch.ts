import { type JsonObject, mapValues } from '../../src/core/json.ts';
import type { Dialect, EntryShape } from '../descriptor.ts';
import { isEmpty, isMap, nested, Verbatim } from '../formats/values.ts';

// Which fields of an entry say what it starts. The values are already in the client's own syntax.

interface StdioValues {
  argv: unknown[];
  env: JsonObject;
  cwd?: unknown;
  envFile?: unknown;
}

export interface RemoteValues<Value = unknown> {
  url: Value;
  headers: Record<string, Value>;
  /** The variable that holds the bearer token. */
  bearerVariable?: string;
  /** Header names, each with the variable that holds its whole value. */
  headerVariables: Record<string, string>;
}

/** Nothing where the client has no such field, or there is nothing to put in it. */
export function field(name: string | null | undefined, value: unknown): JsonObject {
  return name && value !== undefined && !isEmpty(value) ? { [name]: value } : {};
}

export function stdioFields({ stdio }: EntryShape, { argv, env, cwd, envFile }: StdioValues): JsonObject {
  const { args: alwaysArgs, ...constants } = stdio.set;
  const [command, ...args] = argv;
  return {
    ...constants,
    [stdio.command]: stdio.args === null ? argv : command,
    ...(stdio.args !== null && (args.length > 0 || alwaysArgs !== undefined) && { [stdio.args]: args }),
    ...field(stdio.env, env),
    ...field(stdio.cwd, cwd),
    ...field(stdio.envFile, envFile),
  };
}

export function remoteFields(
  shape: EntryShape,
  transport: NonNullable<EntryShape['http']>,
  launch: RemoteValues,
): JsonObject {
  return {
    ...transport.set,
    [transport.url]: launch.url,
    ...(!isEmpty(launch.headers) && (nested(shape.headers, launch.headers) as JsonObject)),
    ...field(shape.bearerVariable, launch.bearerVariable),
    ...field(shape.headerVariables, launch.headerVariables),
  };
}

/** A YAML tag reads as text, and would be written back as text. */
export function withTags(dialect: Dialect, value: unknown): unknown {
  if (!dialect.variables.forms.includes('!!js')) return value;
  if (typeof value === 'string') return value.startsWith('!!js ') ? new Verbatim(value, value) : value;
  if (Array.isArray(value)) return value.map((item) => withTags(dialect, item));
  return isMap(value) ? mapValues(value, (item) => withTags(dialect, item)) : value;
}
