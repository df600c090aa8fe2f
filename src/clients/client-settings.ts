import { isAbsolute, join } from 'node:path';
import type { ClientDescriptor, SettingRule } from '../../plugins/descriptor.ts';
import { matchKey } from '../../plugins/entries/slots.ts';
import type { FormatName } from '../../plugins/formats/index.ts';
import { resolvePathRule } from '../../plugins/places.ts';
import type { Machine } from '../core/machine.ts';
import { canonical, isWithin, nativePath } from '../system/folders.ts';
import { existingPaths } from '../system/glob.ts';
import type { Documents } from './documents.ts';
import type { ClientFile } from './files.ts';

/** A setting as one file has it. */
export interface SettingValue {
  value: unknown;
  file: string;
  /** The project that it holds for, or null for all. */
  project: string | null;
  /** It is in a project's own file, which a cloned repository may have brought along. */
  shipped: boolean;
}

interface Source {
  path: string;
  format: FormatName;
  project: string | null;
}

interface Reach {
  /** The client's files of servers. */
  files: readonly ClientFile[];
  /** The projects whose own settings are read. */
  projects?: readonly string[];
  /** The working directory's folders, from its repository's root down. */
  current?: readonly string[];
  /** The main worktree, where the working directory is in a linked one that shares its settings. */
  main?: string;
}

/** Reads what a client keeps outside its entries: switches, trust, approvals and variables. */
export class ClientSettings {
  readonly current: readonly string[];
  private trusted?: Set<string>;

  constructor(
    readonly machine: Machine,
    readonly client: ClientDescriptor,
    readonly documents: Documents,
    private readonly reach: Reach,
  ) {
    this.current = reach.current ?? [];
  }

  values(setting: SettingRule): SettingValue[] {
    return this.sources(setting).flatMap(({ path, format, project }) =>
      matchKey(this.documents.read(path, format), setting.key).map((match) => ({
        value: match.value,
        file: path,
        project: project ?? (match.project === undefined ? null : nativePath(match.project)),
        shipped: project !== null,
      })),
    );
  }

  /** The file in which the user keeps a setting, whether or not it is there yet. */
  userFileFor(setting: SettingRule): string | undefined {
    return this.sources(setting).find(({ path, project }) => project === null && !this.isManaged(path))?.path;
  }

  /** The files that may hold a setting for the working directory, whether or not they are there. */
  filesOf(setting: SettingRule): string[] {
    const folders = this.governing(this.machine.cwd);
    return this.sources(setting).flatMap(({ path, project }) =>
      project === null || folders.includes(project) ? path : [],
    );
  }

  isManaged(path: string): boolean {
    return this.reach.files.some((file) => file.path === path && file.scope === 'system');
  }

  /** The administrator's files for a setting that are there, and that we cannot read. */
  unreadable(setting: SettingRule): string[] {
    const managed = this.sources(setting).filter(
      ({ path, project }) => project === null && !isWithin(path, this.machine.userHome),
    );
    return managed.filter(({ path, format }) => this.documents.isBroken(path, format)).map(({ path }) => path);
  }

  /** The projects whose settings hold in this one: itself and, in the working directory's repository, those above. */
  governing(project: string): string[] {
    const folder = canonical(project);
    if (!this.current.includes(folder)) return [folder];
    const { main } = this.reach;
    return [...(main === undefined ? [] : [main]), ...this.current.slice(0, this.current.indexOf(folder) + 1)];
  }

  /** Whether the user has told the client to trust a project. No project's own file can say so. */
  trusts(project: string): boolean {
    const { trust } = this.client;
    this.trusted ??= new Set(
      (trust ? this.values(trust) : []).flatMap((found) =>
        found.project !== null && !found.shipped && found.value === trust?.equals ? [canonical(found.project)] : [],
      ),
    );
    return this.governing(project).some((folder) => this.trusted?.has(folder));
  }

  private sources({ files }: SettingRule): Source[] {
    const { client, machine, reach } = this;
    if (!files) {
      const own = reach.files.filter(({ rule }) => !rule.shared);
      return own.map(({ path, dialect, project }) => ({ path, format: dialect.format, project }));
    }
    const rules = files.flatMap((rule) =>
      typeof rule === 'string' && rule[0] === '@' ? (client.fileGroups[rule] ?? []) : [rule],
    );
    return rules.flatMap((rule): Source[] => {
      const path = resolvePathRule(rule, machine);
      if (path === undefined) return [];
      const format = path.endsWith('.json') ? 'json' : client.format;
      if (!isAbsolute(path))
        return (reach.projects ?? []).map((project) => ({ path: join(project, path), format, project }));
      const paths = path.includes('*') ? existingPaths(path) : [path];
      return paths.map((found) => ({ path: found, format, project: null }));
    });
  }
}
