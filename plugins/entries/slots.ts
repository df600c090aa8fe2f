import type { Scope } from '../../src/core/client-entries.ts';
import { isObject, type JsonPath, stringAt, valueAt } from '../../src/core/json.ts';
import type { Dialect, Section } from '../descriptor.ts';
import { isEmpty } from '../formats/values.ts';

export const CORDIS_PLUGIN = '@deepseek-ai/dsh-mcp-client';
export const CORDIS_ID_PREFIX = 'mcp-';

/** A place in a document that may hold a server. */
export interface Slot {
  name: string;
  path: JsonPath;
  value: unknown;
  section: Section;
  /** Where DeepSeek Harness's rows add up to it, all of them. */
  rows?: JsonPath[];
  scope?: Scope;
  project?: string;
}

export interface EntryFault {
  path: JsonPath;
  message: string;
}

/** What a key names in a document. `<project>` in it stands for every member at that level, or for `only` one. */
export function matchKey(
  document: unknown,
  key: readonly string[],
  only?: string | null,
): { path: JsonPath; value: unknown; project?: string }[] {
  const at = key.indexOf('<project>');
  const parent = at < 0 ? undefined : valueAt(document, ...key.slice(0, at));
  const among = (all: object): string[] => (only === undefined ? Object.keys(all) : only === null ? [] : [only]);
  const projects = at < 0 ? [undefined] : isObject(parent) ? among(parent) : [];
  return projects.flatMap((project) => {
    const path = project === undefined ? key : key.with(at, project);
    const value = valueAt(document, ...path);
    return value === undefined || value === null ? [] : [{ path, value, project }];
  });
}

export type PathValue = Pick<Slot, 'path' | 'value'>;
type Member = Pick<Slot, 'name' | 'path' | 'value' | 'rows'>;

/** DeepSeek Harness patches a list of plugins: a row under `insert` adds one, and a later row with its id changes it. */
export function cordisRows(patches: unknown[]): PathValue[] {
  return patches.flatMap((patch, index) => {
    const inserted = valueAt(patch, 'insert');
    if (!Array.isArray(inserted)) return [{ path: [index], value: patch }];
    return inserted.map((value: unknown, row) => ({ path: [index, 'insert', row], value }));
  });
}

function cordisMembers(patches: unknown[]): Member[] {
  const isServer = (value: unknown): boolean => stringAt(value, 'name') === CORDIS_PLUGIN;
  const servers = new Map<unknown, Member>();
  for (const { path, value } of cordisRows(patches)) {
    const id = stringAt(value, 'id');
    const earlier = servers.get(id);
    const name = stringAt(value, 'config', 'serverName') ?? earlier?.name ?? id ?? '';
    if (earlier && isObject(earlier.value) && isObject(value)) {
      servers.set(id, {
        name,
        path: value.config ? path : earlier.path,
        value: { ...earlier.value, ...value },
        rows: [...(earlier.rows ?? [earlier.path]), path],
      });
    } else if (isServer(value)) servers.set(id ?? path, { name, path, value });
    // A patch for a row of another file is known only by the usual form of a server's id.
    else if (path.length === 1 && id?.startsWith(CORDIS_ID_PREFIX)) {
      servers.set(id, { name: name === id ? id.slice(CORDIS_ID_PREFIX.length) : name, path, value });
    }
  }
  return [...servers.values()];
}

/** With a `name`, a map gives only that member. */
function membersOf(
  container: unknown,
  { key, layout }: Section,
  nameField: string,
  name?: string,
): Member[] | undefined {
  if (layout === 'entry') return [{ name: key.at(-1) ?? '', path: [], value: container }];
  if (layout === 'map') {
    if (!isObject(container)) return undefined;
    const names = name === undefined ? Object.keys(container) : [name].filter((own) => Object.hasOwn(container, own));
    return names.map((own) => ({ name: own, path: [own], value: container[own] }));
  }
  if (!Array.isArray(container)) return undefined;
  if (layout === 'cordis') return cordisMembers(container);
  return container.map((value: unknown, index) => ({ name: stringAt(value, nameField) ?? '', path: [index], value }));
}

/** Every slot of a parsed file, or `only` those of one server, in the order in which later ones win. */
export function slotsOf(
  { sections, entry }: Dialect,
  document: unknown,
  only?: { name: string; project: string | null },
): { slots: Slot[]; faults: EntryFault[] } {
  const slots: Slot[] = [];
  const faults: EntryFault[] = [];
  for (const section of sections) {
    for (const { path, value, project } of matchKey(document, section.key, only?.project)) {
      if (only && (project ?? null) !== only.project) continue;
      const members = membersOf(value, section, entry.nameField ?? 'name', only?.name);
      // An empty file parses as an empty map, whatever its layout.
      if (!members && !isEmpty(value) && !(section.mixed && typeof value === 'string')) {
        const holder = path.length === 0 ? 'The file' : `\`${path.join('.')}\``;
        faults.push({
          path,
          message: `${holder} must hold ${section.layout === 'map' ? 'a map' : 'a list'} of servers.`,
        });
      }
      for (const member of members ?? []) {
        if (only && member.name !== only.name) continue;
        slots.push({
          ...member,
          path: [...path, ...member.path],
          rows: member.rows?.map((row) => [...path, ...row]),
          section,
          scope: section.scope,
          project,
        });
      }
    }
  }
  return { slots, faults };
}
