import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, relative, sep } from 'node:path';

const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));

function folderOf(name, dependent) {
  const places = createRequire(join(dependent, 'package.json')).resolve.paths(`${name}/`);
  return places.map((place) => join(place, name)).find((folder) => existsSync(folder));
}

function filesOf(folder) {
  const paths = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)))
    .filter((path) => !path.split(sep).includes('node_modules'));
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(folder, path))]));
}

/** These packages of the project in `root` and all that they need, ready to publish. */
export function installedWithDependencies(names, root) {
  const folders = new Set(names.map((name) => folderOf(name, root)));
  for (const folder of folders) {
    for (const name of Object.keys(manifestOf(folder).dependencies ?? {})) folders.add(folderOf(name, folder));
  }
  return [...folders].map((folder) => ({ manifest: manifestOf(folder), files: filesOf(folder) }));
}
