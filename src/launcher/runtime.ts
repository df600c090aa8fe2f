import { createHash } from 'node:crypto';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative } from 'node:path';
import { CONFIG_FILE } from '../config/paths.ts';
import { hostProcesses } from '../system/processes/host-processes.ts';
import { stagingPath } from '../system/replace.ts';

/** The one package that cannot be bundled, and those it loads its addon with. Its other dependencies only build it. */
const NATIVE_PACKAGES = ['better-sqlite3', 'bindings', 'file-uri-to-path'];
const NEEDED_AT_RUN_TIME =
  /^(?:package\.json|LICENSE[\w.]*|[\w-]+\.js|lib\/.*\.js|prebuilds\/.*\.node|build\/Release\/better_sqlite3\.node)$/;

const RUNTIME_NAME = /^[0-9a-f]{16}$/;

const runtimesFolder = (stateDir: string): string => join(stateDir, 'runtime');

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
  let dependent = root;
  for (const name of NATIVE_PACKAGES) {
    const folder = packageFolder(name, dependent);
    if (!folder) break;
    for (const file of filesUnder(folder).filter((path) => NEEDED_AT_RUN_TIME.test(path))) {
      files.set(`node_modules/${name}/${file}`, readFileSync(join(folder, file)));
    }
    dependent = realpathSync(folder);
  }
  return files;
}

function isIntact(folder: string, files: Map<string, Buffer>): boolean {
  return [...files].every(
    ([path, bytes]) => existsSync(join(folder, path)) && readFileSync(join(folder, path)).equals(bytes),
  );
}

/** Copies the install at `root` into a folder named for its content, unless it is there already. Returns the folder. */
export function installRuntime(stateDir: string, root: string): string {
  const files = runtimeFiles(root);
  const hash = createHash('sha256');
  for (const [path, bytes] of files) hash.update(`${path}\0${bytes.length}\0`).update(bytes);
  const folder = join(runtimesFolder(stateDir), hash.digest('hex').slice(0, 16));
  if (isIntact(folder, files)) return folder;

  const staged = stagingPath(folder);
  try {
    for (const [path, bytes] of files) {
      mkdirSync(dirname(join(staged, path)), { recursive: true, mode: 0o700 });
      writeFileSync(join(staged, path), bytes, { mode: 0o600, flush: true });
    }
    rmSync(folder, { recursive: true, force: true });
    renameSync(staged, folder);
  } finally {
    rmSync(staged, { recursive: true, force: true });
  }
  return folder;
}

/** Deletes the copies that `keptIn` does not mention and no process runs from. */
export async function pruneRuntimes(stateDir: string, platform: NodeJS.Platform, keptIn = ''): Promise<void> {
  const names = existsSync(runtimesFolder(stateDir)) ? readdirSync(runtimesFolder(stateDir)) : [];
  const old = names.filter((name) => RUNTIME_NAME.test(name) && !keptIn.includes(name));
  const processes = old.length > 0 ? await hostProcesses(platform).catch(() => []) : [];
  // This process runs, so an empty list means that the system will not tell.
  if (processes.length === 0) return;
  const running = processes.map(({ commandLine }) => commandLine).join('\n');
  // By the name alone, since a process list may garble the rest of a path.
  for (const name of old.filter((candidate) => !running.includes(candidate))) {
    rmSync(join(runtimesFolder(stateDir), name), { recursive: true, force: true });
  }
}
