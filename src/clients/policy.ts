// The one owner of whether a client's lists and policies let a server run.
import { isDeepStrictEqual } from 'node:util';
import type { ClientDescriptor } from '../../plugins/descriptor.ts';
import { resolveReferences } from '../config/resolve.ts';
import { attempt } from '../core/attempt.ts';
import type { ClientEntry, Scope } from '../core/client-entries.ts';
import { unlessRefused } from '../core/errors.ts';
import { groupBy } from '../core/group-by.ts';
import { isObject, listAt, stringAt, tryParseJson, valueAt } from '../core/json.ts';
import type { Environment } from '../core/servers.ts';
import { matchesWildcard } from '../core/wildcard.ts';
import { canonical } from '../system/folders.ts';
import type { ClientSettings, SettingValue } from './client-settings.ts';
import { type LaunchView, launchView } from './launch-view.ts';

type Rule = ClientDescriptor['switches'][number];

/** A switch as one file sets it. */
export interface Switch extends SettingValue {
  rule: Rule;
  /** Names the setting and its file. */
  reason: string;
}

export interface PolicySubject extends LaunchView {
  name: string;
  scope: Scope;
}

/** Whether a list's item, which is a name or a rule by name, command or URL, means this server. */
function means(item: unknown, { name, argv, url, fill }: PolicySubject): boolean {
  const [urlPattern, commandLine] = [stringAt(item, 'serverUrl'), valueAt(item, 'serverCommand')];
  if (urlPattern !== undefined) return url !== null && matchesWildcard(url, fill(urlPattern, 'url'));
  if (!Array.isArray(commandLine)) return matchesWildcard(name, stringAt(item) ?? stringAt(item, 'serverName') ?? '');
  return isDeepStrictEqual(
    commandLine.map((word) => fill(String(word), 'args')),
    argv,
  );
}

/** Where a list has rules by command or by URL that concern a server, its name alone does not admit it. */
function admits(list: unknown[], subject: PolicySubject): boolean {
  const field = subject.url === null ? 'serverCommand' : 'serverUrl';
  const byLaunch = list.filter((item) => valueAt(item, field) !== undefined);
  return (byLaunch.length > 0 ? byLaunch : list).some((item) => means(item, subject));
}

/** A text to equal, or `{match, value}` or `{match, expression}`. */
function matches(matcher: unknown, text: string): boolean {
  const value = stringAt(matcher) ?? stringAt(matcher, 'value');
  if (value !== undefined) return stringAt(matcher, 'match') === 'prefix' ? text.startsWith(value) : text === value;
  return attempt(() => new RegExp(`^(?:${stringAt(matcher, 'expression') ?? '(?!)'})$`).test(text)) ?? false;
}

/** An identity names a URL, a program, or a program with a matcher for each argument. */
function meets(identity: unknown, { argv: [program, ...args], url }: PolicySubject): boolean {
  if (url !== null) return matches(valueAt(identity, 'url'), url);
  const command = valueAt(identity, 'command');
  if (!isObject(command)) return command === program;
  const matchers = [command.args ?? []].flat();
  const fitAll = matchers.length === args.length && args.every((arg, index) => matches(matchers[index], arg));
  return command.executable === program && fitAll;
}

export function switchesOff({ rule, value }: Switch, subject: PolicySubject): boolean {
  if ((rule.scope ?? subject.scope) !== subject.scope) return false;
  switch (rule.kind) {
    case 'all':
      return value === rule.equals;
    case 'states':
      return valueAt(value, subject.name.toLowerCase(), 'enabled') === false;
    case 'requirements':
      return subject.scope !== 'plugin' && !meets(valueAt(value, subject.name, 'identity'), subject);
    case 'deny':
      return listAt(value).some((item) => means(item, subject));
    default:
      return Array.isArray(value) && !admits(value, subject);
  }
}

/** Whether a relay would get a server past a rule by its command or URL. A rule that names the relay is no oversight. */
export function evades(found: Switch, real: PolicySubject, relay: PolicySubject): boolean {
  const { rule, value } = found;
  const namesCommands = listAt(value).some((item) => valueAt(item, 'serverCommand') !== undefined);
  const isMeant = rule.kind === 'requirements' || (rule.kind !== 'deny' && namesCommands);
  return !isMeant && switchesOff(found, real) && !switchesOff(found, relay);
}

/** A policy's lists add up across files, and an empty one admits nothing. Any other empty list says nothing. */
function valuesOf(settings: ClientSettings, rule: Rule): SettingValue[] {
  const { onlyFrom } = rule;
  const isNarrowed = onlyFrom && settings.values(onlyFrom).some(({ value }) => value === true);
  // Policy stores that hold only text have their lists as JSON.
  const values = settings.values(isNarrowed ? { files: onlyFrom.files, key: rule.key } : rule).map((found) => ({
    ...found,
    value: (typeof found.value === 'string' ? tryParseJson(found.value) : undefined) ?? found.value,
  }));
  if (rule.kind !== 'policy') return values.filter(({ value }) => !Array.isArray(value) || value.length > 0);
  const lists = values.filter(({ value }) => Array.isArray(value));
  return lists.map((list) => {
    const alongside = lists.filter(({ project }) => project === null || project === list.project);
    return { ...list, value: alongside.flatMap(({ value }) => value) };
  });
}

/** The lists and states with which one client switches servers off outside their entries. */
export class Policies {
  private readonly byProject: Map<string | null, Switch[]>;
  private unread?: string[];

  constructor(private readonly settings: ClientSettings) {
    const switches = settings.client.switches.flatMap((rule) => {
      const label = rule.key.slice(rule.key.indexOf('<project>') + 1).join('.');
      const reasonFor = (file: string): string => (label === '' ? file : `${label} in ${file}`);
      return valuesOf(settings, rule).map((found) => ({ ...found, rule, reason: reasonFor(found.file) }));
    });
    this.byProject = groupBy(switches, ({ project }) => project && canonical(project));
  }

  /** The administrator's files that are there, and that we cannot read. */
  get unreadable(): string[] {
    this.unread ??= this.settings.client.switches.flatMap((rule) => this.settings.unreadable(rule));
    return this.unread;
  }

  /** Those that concern a server of this project. One of no project meets every project's. */
  concerning(project: string | null): Switch[] {
    if (this.byProject.size === 0) return [];
    const folders = project === null ? [...this.byProject.keys()] : [null, ...this.settings.governing(project)];
    return folders.flatMap((folder) => this.byProject.get(folder) ?? []);
  }
}

/** The server behind a relay, as its client would see it without one. */
export function withoutRelay({ machine, documents }: ClientSettings, entry: ClientEntry, env: Environment): LaunchView {
  const view = launchView({ ...entry, wrapper: null }, env);
  const own = entry.wrapper?.kind === 'inventory' && documents.inventoryEntry(machine.stateDir, entry.wrapper.name);
  if (!own) return view;
  const filled = (text: string): string => unlessRefused(() => resolveReferences(text, machine)) ?? text;
  const argv = own.command === undefined ? [] : [own.command, ...(own.args ?? [])].map(filled);
  return { ...view, argv, url: own.url === undefined ? null : filled(own.url) };
}
