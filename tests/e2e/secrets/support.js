import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';

/** Every file in the state folder, the event log's among them, as text. */
export function storedFiles({ stateDir }) {
  const files = readdirSync(stateDir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  const isOurCode = (path) => relative(stateDir, path).startsWith('runtime');
  return paths.flatMap((path) =>
    isOurCode(path) ? [] : { path: relative(stateDir, path), text: readFileSync(path, 'latin1') },
  );
}
