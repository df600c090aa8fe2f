import { statSync } from 'node:fs';
import { basename, relative } from 'node:path';
import type { ClientDescriptor } from '../../../plugins/descriptor.ts';
import { logFilesOf } from '../../clients/files.ts';
import type { ConfiguredServer } from '../../core/client-entries.ts';
import { tryParseJson } from '../../core/json.ts';
import type { Machine } from '../../core/machine.ts';
import { readTail } from '../../system/tail.ts';

const MAX_FILES = 40;
const TIMESTAMP =
  /(?:^\W{0,2}|^[A-Z]+ +|"timestamp": ?")(\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?)/gm;
const WORKING_FOLDER = /"cwd": ?("(?:[^"\\]|\\.){1,4096}")/;

/** What a client last wrote about one server. Unredacted. */
export interface ClientLog {
  file: string;
  text: string;
  /** Milliseconds since 1970. */
  time: number;
}

/** Which of a client's logs are wanted. */
export interface LogScope {
  /** Only what was written after this, in milliseconds since 1970. */
  since: number;
  project: string | null;
  /** Only a log that names one of these sessions, if any is given. */
  sessions?: readonly string[];
}

/** The lines of a log shared between servers that are about this one, each with the lines that continue it. */
function linesAbout(text: string, marker: string, { name, command }: ConfiguredServer): string {
  const mark = marker.split('<server>').join(name);
  // Codex names a server by its program, which identifies it unless that is a common launcher.
  const program = /^(?:npx|uvx?|node|python3?|docker|bunx?|cmd|)$/.test(basename(command ?? '')) ? name : command;
  let isOurs = false;
  const kept = text.split('\n').filter((line) => {
    if (line.search(TIMESTAMP) >= 0 || line.includes(mark)) {
      const words = line.split(/[\s"'`=:,()[\]]+/);
      isOurs =
        line.includes(mark) && (line.includes(`"${name}"`) || words.includes(name) || words.includes(program ?? name));
    }
    return isOurs;
  });
  return kept.join('\n');
}

/** The same name may be another server in another project. */
function isOfProject(text: string, project: string | null): boolean {
  const folder = tryParseJson(WORKING_FOLDER.exec(text)?.[1] ?? '');
  return project === null || typeof folder !== 'string' || !relative(project, folder).startsWith('..');
}

function lastTime(text: string, modified: number): number {
  const written = Date.parse([...text.matchAll(TIMESTAMP)].at(-1)?.[1] ?? '');
  return Number.isNaN(written) ? modified : Math.min(written, modified);
}

/** The latest that the server's client has logged about it, if anything. */
export async function readClientLog(
  machine: Machine,
  client: ClientDescriptor,
  server: ConfiguredServer,
  { since, project, sessions = [] }: LogScope,
): Promise<ClientLog | undefined> {
  const logs = client.logs.flatMap((log) =>
    logFilesOf(machine, { ...client, logs: [log] }, server.name).flatMap((file) => {
      const stats = statSync(file, { throwIfNoEntry: false });
      return stats?.isFile() ? { file, marker: log.marker, modified: stats.mtimeMs } : [];
    }),
  );
  const newestFirst = logs.sort((a, b) => b.modified - a.modified);
  let latest: ClientLog | undefined;
  for (const { file, marker, modified } of newestFirst.slice(0, MAX_FILES)) {
    if (modified < since || (latest && latest.time >= modified)) break;
    // A log that can't be read is one source fewer.
    const whole = await readTail(file).catch(() => '');
    const text = marker === undefined ? whole : linesAbout(whole, marker, server);
    if (text.trim() === '' || !isOfProject(text, project)) continue;
    if (sessions.length > 0 && !sessions.some((session) => text.includes(session))) continue;
    const time = lastTime(text, modified);
    if (time >= since && (!latest || time > latest.time)) latest = { file, text, time };
  }
  return latest;
}
