import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, relative } from 'node:path';
import { CONFIG_FILE } from '../config/paths.ts';
import { attempt } from '../core/attempt.ts';
import { hostProcesses } from '../system/processes/host-processes.ts';
import { processReader } from '../system/processes/reader.ts';
import type { HostProcess, ProcessDetails } from '../system/processes/row.ts';
import { replaceFile } from '../system/replace.ts';
import { SCRIPT } from './windows/files.ts';

/** The packages that cannot be bundled, each followed by those it loads its addon with. Other dependencies only build. */
const NATIVE_PACKAGES = [
  ['better-sqlite3', 'bindings', 'file-uri-to-path'],
  ['koffi', `@koromix/koffi-${process.platform}-${process.arch}`],
  // Of these addons, npm has installed the one that fits.
  ...['', '-gnu', '-musl', '-msvc', '-gnueabihf'].map((abi) => [
    '@napi-rs/keyring',
    `@napi-rs/keyring-${process.platform}-${process.arch}${abi}`,
  ]),
];
const NEEDED_AT_RUN_TIME =
  /^(?:package\.json|LICENSE[\w.]*|[\w-]+\.c?js|keyring\.[\w-]+\.node|lib\/.*\.js|src\/.*\.cjs|(?:prebuilds|(?:win32|linux|musl|darwin)_\w+)\/.*\.node|build\/Release\/better_sqlite3\.node)$/;

export const MAIN_SCRIPT = 'dist/mcp-manager.cjs';

const RUNTIME_NAME = /^[0-9a-f]{16}$/;

const runtimesFolder = (stateDir: string): string => join(stateDir, 'runtime');

/** The folder of the copy that a launcher's text or a command line names. It need not exist. */
export function runtimeNamedIn(stateDir: string, text: string): string | undefined {
  const name = /runtime[\\/]+([0-9a-f]{16})[\\/]+dist\b/.exec(text)?.[1];
  return name && join(runtimesFolder(stateDir), name);
}

/** Text that names the copy which a process runs from, if it does. */
export function runtimeTextOf({ pid, commandLine }: HostProcess, details: ProcessDetails): string {
  return commandLine + ((commandLine.includes(SCRIPT) && details.environment(pid)?.MCP_MANAGER_RUNTIME) || '');
}

function filesUnder(folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)).replaceAll('\\', '/'))
    .sort();
}

function packageFolder(name: string, from: string): string | undefined {
  const candidates = createRequire(join(from, 'package.json')).resolve.paths(name) ?? [];
  return candidates.map((folder) => join(folder, name)).find((folder) => existsSync(join(folder, 'package.json')));
}

/** Every file of a runtime, by its path in the copy. Relays work without SQLite, so its absence is no error. */
function runtimeFiles(root: string): Map<string, Buffer> {
  // A code cache, whole or still being written, holds only for the very file beside it.
  const built = filesUnder(join(root, 'dist')).filter((file) => !file.includes('.cache'));
  const own = ['package.json', CONFIG_FILE, ...built.map((file) => `dist/${file}`)];
  const files = new Map<string, Buffer>(own.map((file) => [file, readFileSync(join(root, file))]));
  for (const chain of NATIVE_PACKAGES) {
    let dependent = root;
    for (const name of chain) {
      const folder = packageFolder(name, dependent);
      if (!folder) break;
      for (const file of filesUnder(folder).filter((path) => NEEDED_AT_RUN_TIME.test(path))) {
        files.set(`node_modules/${name}/${file}`, readFileSync(join(folder, file)));
      }
      dependent = realpathSync(folder);
    }
  }
  return files;
}

const holds = (file: string, bytes: Buffer): boolean => existsSync(file) && readFileSync(file).equals(bytes);

/** Copies the install at `root` into a folder named for its content, unless it is there already. Returns the folder. */
export function installRuntime(stateDir: string, root: string): string {
  const files = runtimeFiles(root);
  const hash = createHash('sha256');
  for (const [path, bytes] of files) hash.update(`${path}\0${bytes.length}\0`).update(bytes);
  const folder = join(runtimesFolder(stateDir), hash.digest('hex').slice(0, 16));
  // File by file, as Windows deletes no folder with an addon in use. A launcher takes the main script to mean all is there.
  const inOrder = [...files].sort(([a], [b]) => Number(a === MAIN_SCRIPT) - Number(b === MAIN_SCRIPT));
  for (const [path, bytes] of inOrder) if (!holds(join(folder, path), bytes)) replaceFile(join(folder, path), bytes);
  return folder;
}

/** Deletes the copies that `keptIn` does not mention and no process runs from. */
export async function pruneRuntimes(stateDir: string, platform: NodeJS.Platform, keptIn = ''): Promise<void> {
  const names = existsSync(runtimesFolder(stateDir)) ? readdirSync(runtimesFolder(stateDir)) : [];
  const old = names.filter((name) => RUNTIME_NAME.test(name) && !keptIn.includes(name));
  const processes = old.length > 0 ? await hostProcesses(platform).catch(() => []) : [];
  // This process runs, so an empty list means that the system will not tell.
  if (processes.length === 0) return;
  const { details } = processReader(platform);
  const running = processes.map((process) => runtimeTextOf(process, details)).join('\n');
  // By the name alone, since a process list may garble the rest of a path.
  for (const name of old.filter((candidate) => !running.includes(candidate))) {
    // Windows may still hold an addon of a process that has just ended. The next change tries again.
    attempt(() => rmSync(join(runtimesFolder(stateDir), name), { recursive: true, force: true }));
  }
}
