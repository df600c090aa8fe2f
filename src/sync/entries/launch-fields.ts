import type { Dialect } from '../../../plugins/descriptor.ts';
import { field, type RemoteValues, remoteFields, stdioFields, withTags } from '../../../plugins/entries/launch.ts';
import { mergeFields } from '../../../plugins/entries/merge.ts';
import { isEmpty, isMap, nested, withValue } from '../../../plugins/formats/values.ts';
import { type JsonObject, type JsonPath, valueAt } from '../../core/json.ts';
import type { RemoteTransport } from '../../core/servers.ts';

/** Where clients keep a remote server's login. Some reject these fields beside a command. */
const LOGIN_FIELDS = [
  'oauth',
  'auth',
  'scopes',
  'oauth_resource',
  'authProviderType',
  'targetAudience',
  'targetServiceAccount',
  'headersHelper',
  'requestOptions',
];

/** DeepSeek Harness always nests what it launches. Other clients that allow it are written flat. */
function baseOf({ sections, entry }: Dialect): JsonPath {
  return entry.nested && sections[0]?.layout === 'cordis' ? [entry.nested.field] : [];
}

function launchPaths(dialect: Dialect): JsonPath[] {
  const { entry: shape } = dialect;
  const { command, args, env, cwd, envFile } = shape.stdio;
  const { typeField, forward, bearer, bearerVariable, headerVariables, http, sse } = shape;
  const base = baseOf(dialect);
  const keys = [
    ...[typeField, 'transportType', command, args, env, cwd, envFile, forward],
    ...[http?.url, sse?.url, ...Object.keys(shape.otherUrls), bearer, bearerVariable, headerVariables],
    base.length === 0 ? shape.nested?.field : undefined,
  ];
  return [...keys.flatMap((key) => (key ? [[key]] : [])), shape.headers].map((path) => [...base, ...path]);
}

export function toolPaths(dialect: Dialect): JsonPath[] {
  const { allowTools, denyTools } = dialect.entry;
  return [allowTools, denyTools].flatMap((key) => (key ? [[...baseOf(dialect), key]] : []));
}

export function without(entry: unknown, paths: readonly JsonPath[]): unknown {
  return paths.reduce(
    (rest, path) => (valueAt(rest, ...path) === undefined ? rest : withValue(rest, path, undefined)),
    entry,
  );
}

/** An entry that launches what `desired` does, and keeps all that only its client cares about. */
export function withLaunch(dialect: Dialect, existing: unknown, desired: unknown): unknown {
  return mergeFields(desired, without(existing, launchPaths(dialect)));
}

/** The fields by which the client logs in to a remote server itself. */
export function loginFields(dialect: Dialect, entry: unknown): JsonObject {
  const rest = without(entry, launchPaths(dialect));
  const found = LOGIN_FIELDS.map((key) => [key, valueAt(rest, key)] as const);
  return Object.fromEntries(found.filter(([, value]) => value !== undefined));
}

/** The login fields that say anything. `oauth: false` and an emptied `requestOptions` do not. */
export function loginInUse(dialect: Dialect, entry: unknown): string[] {
  const isSet = (value: unknown): boolean => (isMap(value) ? !isEmpty(value) : Boolean(value));
  return Object.entries(loginFields(dialect, entry)).flatMap(([key, value]) => (isSet(value) ? [key] : []));
}

export function withoutLogin(entry: unknown): unknown {
  const paths = LOGIN_FIELDS.map((key) => [key]);
  return without(entry, paths);
}

// The two below take text in the client's own syntax, so that its variables move from field to field as written.

export function stdioEntry(
  dialect: Dialect,
  argv: string[],
  env: Record<string, string>,
  forwarded: string[],
): unknown {
  const shape = dialect.entry;
  const fields = { ...shape.stdio.set, ...stdioFields(shape, { argv, env }), ...field(shape.forward, forwarded) };
  return nested(baseOf(dialect), withTags(dialect, fields));
}

export interface RemoteServer extends RemoteValues<string> {
  transport: RemoteTransport;
}

/** Undefined where the client has no such transport. */
export function remoteEntry(dialect: Dialect, server: RemoteServer): unknown {
  const transport = dialect.entry[server.transport];
  return transport && nested(baseOf(dialect), withTags(dialect, remoteFields(dialect.entry, transport, server)));
}
