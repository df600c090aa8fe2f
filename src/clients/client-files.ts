import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { ClientDescriptor } from '../../plugins/descriptor.ts';
import type { Machine } from '../core/machine.ts';
import { ancestors } from '../system/disk.ts';
import { canonical } from '../system/folders.ts';
import { mainWorktreeOf } from '../system/worktree.ts';
import { ClientSettings } from './client-settings.ts';
import type { Documents } from './documents.ts';
import { type ClientFile, filesInScope, isInstalled, rankOf } from './files.ts';
import { pluginFiles } from './plugin-files.ts';

/** The other projects that the client has been used in, by its own record of which it trusts. */
function knownProjects(settings: ClientSettings): string[] {
  const { trust } = settings.client;
  const key = trust?.key.slice(0, trust.key.indexOf('<project>') + 1) ?? [];
  const records = trust && key.length > 0 ? settings.values({ files: trust.files, key }) : [];
  return records.flatMap(({ project }) =>
    project && isAbsolute(project) && existsSync(project) ? [canonical(project)] : [],
  );
}

/** Files above the project count as the project's own: they need its approval, and their servers run in it. */
function filesAbove(machine: Machine, client: ClientDescriptor, project: string | undefined): ClientFile[] {
  if (project === undefined || !client.files.some(({ parents }) => parents)) return [];
  return ancestors(project)
    .slice(1)
    .reverse()
    .flatMap((folder) => filesInScope(machine, client, 'project', folder))
    .flatMap((file) => (file.rule.parents ? [{ ...file, project }] : []));
}

/** In the home folder, a project's file is the user's file. A link can also give one file two names. */
function withoutRepeats(files: readonly ClientFile[]): ClientFile[] {
  const seen = new Set<string>();
  return files.filter(({ path, project }) => {
    const [file, inProject] = [canonical(path), `${project}\n${canonical(path)}`];
    return !seen.has(file) && !seen.has(inProject) && seen.add(project === null ? file : inProject);
  });
}

/** Every file of servers that a client reads, each scope's weakest first, and the way to its other settings. */
export function findClientFiles(
  machine: Machine,
  client: ClientDescriptor,
  documents: Documents,
  current: readonly string[],
): { files: ClientFile[]; settings: ClientSettings } {
  const general = [...filesInScope(machine, client, 'user'), ...filesInScope(machine, client, 'system')].sort(
    (a, b) => rankOf(a) - rankOf(b),
  );
  const trusted = knownProjects(new ClientSettings(machine, client, documents, { files: general }));
  const known = [...trusted, ...(machine.projects ?? []).toSorted()];
  const projects = [...new Set(known.filter((project) => !current.includes(project))), ...current];
  const above = filesAbove(machine, client, current[0]);
  const inProjects = projects
    .flatMap((project) => [
      ...(project === current[0] ? above : []),
      ...filesInScope(machine, client, 'project', project)
        .filter((file) => !above.some(({ path }) => path === file.path))
        .map((file) => ({ ...file, project })),
    ])
    .filter(({ rule }) => !rule.shared || isInstalled(machine, client));

  const files = withoutRepeats([...general, ...inProjects]);
  const main = client.sharesWorktrees ? mainWorktreeOf(current[0] ?? '') : undefined;
  const inUse = [...new Set([...files.flatMap(({ project }) => project ?? []), ...(main ? [main] : []), ...current])];
  const settings = new ClientSettings(machine, client, documents, { files, projects: inUse, current, main });
  return { files: [...files, ...pluginFiles(settings)], settings };
}
