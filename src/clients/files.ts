import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { type ClientDescriptor, type Dialect, dialectOf, type FileRule } from '../../plugins/descriptor.ts';
import type { Plugin } from '../../plugins/installed/plugin.ts';
import { resolvePathRule } from '../../plugins/places.ts';
import type { Scope } from '../core/client-entries.ts';
import type { Machine } from '../core/machine.ts';
import { existingPaths } from '../system/glob.ts';

/** One of a client's files of servers. */
export interface ClientFile {
  client: ClientDescriptor;
  rule: FileRule;
  dialect: Dialect;
  path: string;
  scope: Scope;
  project: string | null;
  plugin?: Plugin;
  /** What applies over each of its entries on this platform. */
  overrides?: unknown;
}

/** Of two entries with one name, the one of the higher rank wins. */
export function rankOf({ client, rule, scope }: Pick<ClientFile, 'client' | 'rule' | 'scope'>): number {
  return rule.strongest ? client.precedence.length : client.precedence.indexOf(scope);
}

function fileFor(client: ClientDescriptor, rule: FileRule, path: string): ClientFile {
  return { client, rule, dialect: dialectOf(client, rule), path, scope: rule.scope, project: null };
}

/** The files of one scope that the client reads, weakest first. `folder` is the project's or the plugin's. */
export function filesInScope(machine: Machine, client: ClientDescriptor, scope: Scope, folder = ''): ClientFile[] {
  const found = client.files.flatMap((rule) => {
    const pattern = rule.scope === scope ? resolvePathRule(rule.path, machine) : undefined;
    const paths = pattern === undefined ? [] : existingPaths(join(folder, pattern));
    return paths.map((path) => fileFor(client, rule, path));
  });
  const current = found.filter(({ rule }) => !rule.fallback);
  return current.length > 0 ? current : found;
}

/** The user files that the client would read if they were there. */
function possibleUserFiles(machine: Machine, client: ClientDescriptor): ClientFile[] {
  return client.files.flatMap((rule) => {
    const path = rule.scope === 'user' ? resolvePathRule(rule.path, machine) : undefined;
    return path !== undefined && isAbsolute(path) && !path.includes('*') ? [fileFor(client, rule, path)] : [];
  });
}

const hasOwnFolder = ({ userHome }: Machine, { path }: ClientFile): boolean =>
  dirname(path) !== userHome && existsSync(dirname(path));

/** Whether this user has the client, going by its files and folders. */
export function isInstalled(machine: Machine, client: ClientDescriptor): boolean {
  return (
    filesInScope(machine, client, 'user').length > 0 ||
    possibleUserFiles(machine, client).some((file) => !file.rule.separate && hasOwnFolder(machine, file)) ||
    client.folders.some((rule) => existsSync(resolvePathRule(rule, machine) ?? ''))
  );
}

/** Where the client's user-level servers are written. The file need not exist yet. */
export function userFileOf(machine: Machine, client: ClientDescriptor): ClientFile | undefined {
  const existing = filesInScope(machine, client, 'user');
  const possible = possibleUserFiles(machine, client).filter(({ rule }) => !rule.separate);
  const isPossible = ({ path }: ClientFile): boolean => possible.some((file) => file.path === path);
  const preferredFirst = possible.toSorted((a, b) => Number(b.rule.preferred) - Number(a.rule.preferred));
  const inFolders = preferredFirst.filter((file) => hasOwnFolder(machine, file));
  return (
    existing.findLast(isPossible) ??
    inFolders.find(({ rule }) => !rule.fallback) ??
    inFolders[0] ??
    existing.findLast(({ rule, path }) => rule.separate && resolvePathRule(rule.path, machine) === path) ??
    preferredFirst[0]
  );
}

/** Where the client's servers for a project are written. The file need not exist yet. */
export function projectFileOf(machine: Machine, client: ClientDescriptor, project: string): ClientFile | undefined {
  const rule = client.files.find(({ scope, shared }) => scope === 'project' && !shared);
  const path = rule && resolvePathRule(rule.path, machine);
  return rule && path !== undefined ? { ...fileFor(client, rule, join(project, path)), project } : undefined;
}

/** The client's own log files that may tell of this server. */
export function logFilesOf(machine: Machine, client: ClientDescriptor, serverName: string): string[] {
  // Clients differ in which characters they replace to make a file name.
  const spellings = new Set([/[/\\*]/g, /[^\w-]/g, /[^A-Za-z0-9]/g].map((unsafe) => serverName.replace(unsafe, '-')));
  const patterns = client.logs
    .flatMap(({ path }) => resolvePathRule(path, machine) ?? [])
    .flatMap((pattern) => [...spellings].map((name) => pattern.split('<server>').join(name)));
  return [...new Set(patterns)].flatMap(existingPaths);
}
