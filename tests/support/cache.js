import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** Where the real programs that tests run are installed. */
export const cache = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'mcp-manager-ci');

export async function installOnce(prefix, specs, install) {
  const stamp = join(prefix, 'installed.txt');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === specs.join(' ')) return;
  rmSync(prefix, { recursive: true, force: true });
  await install();
  writeFileSync(stamp, specs.join(' '));
}
