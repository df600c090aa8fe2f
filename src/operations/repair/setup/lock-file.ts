// A server's words name the file, so it counts only where it is plainly a lock: by its name, its size and its content.

import { lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { basename, resolve } from 'node:path';
import { attempt } from '../../../core/attempt.ts';
import { startsElsewhere } from '../../../core/containers.ts';
import { unlessRefused } from '../../../core/errors.ts';
import { stringAt, tryParseJson, valueAt } from '../../../core/json.ts';
import type { Context } from '../../../servers/context.ts';
import { launchOf } from '../../../servers/select.ts';
import { withoutTilde } from '../../../system/folders.ts';
import type { DiagnosedServer } from './search.ts';

const MAX_LOCK_BYTES = 1024;
const LOCK_NAME = /(?:(?:^|[._-])(?:lock|lck|pid)(?:file)?(?:\.json)?|^SingletonLock)$/i;
const SAYS_TAKEN = /EEXIST|exists|already|another|\bheld\b|\blocked\b|in use|acquire/i;

export interface LockFile {
  file: string;
  /** The process that wrote it, on this machine. */
  pid: number;
}

/** A pid by itself, in JSON, or after the host's name in a link, as Chromium writes it. */
function ownerIn(text: string): { pid: unknown; host: string | undefined } {
  const [, host, pid] = /^(?:(\S+)-)?(\d+)$/.exec(text.trim()) ?? [];
  if (pid) return { pid: Number(pid), host };
  const data = tryParseJson(text);
  return { pid: valueAt(data, 'pid'), host: stringAt(data, 'hostname') ?? stringAt(data, 'host') };
}

export function readLock(file: string): LockFile | undefined {
  const stats = LOCK_NAME.test(basename(file)) ? attempt(() => lstatSync(file)) : undefined;
  if (!stats || stats.size > MAX_LOCK_BYTES || stats.uid !== (process.getuid?.() ?? stats.uid)) return undefined;
  const text = attempt(() => (stats.isFile() ? readFileSync(file, 'utf8') : readlinkSync(file)));
  const { pid, host = hostname() } = ownerIn(text ?? '');
  // A larger number is more likely a time.
  const isPid = typeof pid === 'number' && Number.isInteger(pid) && pid > 0 && pid <= 2 ** 22;
  return isPid && host === hostname() ? { file, pid } : undefined;
}

/** Each word, and each run of words from an absolute path's start, since a path may have spaces and no quotes. */
function pathsIn(line: string): string[] {
  return line.split(/['"`‘’“”()[\]]/).flatMap((part) => {
    const words = part.split(' ');
    return words.flatMap((word, end) => {
      const starts = words.slice(0, end).flatMap((first, at) => (/^(?:[A-Za-z]:\\|~?\/)/.test(first) ? at : []));
      const paths = [word, ...starts.map((at) => words.slice(at, end + 1).join(' '))];
      return paths.map((path) => path.replace(/[.,:;!]+$/, ''));
    });
  });
}

/** The lock that a server says it could not take. */
export function lockOf(context: Context, { server, report }: DiagnosedServer): LockFile | undefined {
  const lines = [report.summary, ...report.sources.flatMap(({ decisive, lines }) => (decisive ? lines : []))];
  if (report.cause !== 'resource-in-use' && !lines.some((line) => SAYS_TAKEN.test(line))) return undefined;
  const named = lines.flatMap(pathsIn).filter((path) => LOCK_NAME.test(basename(path)));
  const isDefined = named.length > 0 && (server.configured || server.definition);
  const launch = isDefined ? unlessRefused(() => launchOf(context, server)) : undefined;
  if (launch?.transport !== 'stdio' || startsElsewhere(launch.command)) return undefined;
  return named.flatMap((path) => readLock(resolve(launch.cwd, withoutTilde(path, context.userHome))) ?? [])[0];
}
