import type { ClientFile } from '../../../clients/files.ts';
import { type IgnoredServers, misplacedServers, strayServers } from '../../../clients/unloaded.ts';
import type { FileProblem } from '../../../core/client-entries.ts';
import { valueAt } from '../../../core/json.ts';
import { isWritable } from '../../../sync/engine/selection.ts';
import { readInAnyDialect } from './respell.ts';
import { isInScope, type SetupSearch } from './search.ts';

export interface IgnoredGroup extends IgnoredServers {
  home: ClientFile;
  /** Their map, as parsed. */
  values: unknown;
}

/** A fault is not reported where the file suits another client, and the user does not have this one. */
export function isReported({ running }: SetupSearch, { file, message }: FileProblem): boolean {
  return running.known.reading.problems.some((problem) => problem.file === file && problem.message === message);
}

export const mayChange = (search: SetupSearch, file: ClientFile): boolean =>
  isWritable(file) && isInScope(search, { client: file.client.id, project: file.project });

/** The servers that clients ignore. The redactor learns their secrets, which no reading has shown it. */
export function ignoredGroups(search: SetupSearch): IgnoredGroup[] {
  const { readings, clients } = search.running.known.reading;
  return [...readings.values()].flatMap(({ files, found, settings }) => {
    const { documents } = settings;
    const loaded = new Set(found.map(({ server }) => server.name));
    const all = [...files.flatMap((file) => misplacedServers(file, documents)), ...strayServers(settings, loaded)];
    return all.flatMap(({ home, ...group }) => {
      if (!home || !mayChange(search, home) || !isReported(search, group)) return [];
      const values = valueAt(documents.read(group.file, home.dialect.format), ...group.key);
      for (const name of group.names) {
        const entry = readInAnyDialect(name, valueAt(values, name), clients);
        if (entry) search.running.known.redactor.learnFrom({ ...entry, own: true });
      }
      return { ...group, home, values };
    });
  });
}
