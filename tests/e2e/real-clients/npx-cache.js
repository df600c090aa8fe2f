// What npx would download on a user's first run, fetched before the network is taken away.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { offerPrebuiltAddon, root } from '../installation/user.js';

export const MEMORY_SERVER = '@modelcontextprotocol/server-memory@2026.8.31';

export async function fillNpxCache(folder) {
  const prebuilds = join(folder, 'prebuilds');
  await offerPrebuiltAddon(prebuilds);
  const { stdout: tarball } = await execa('npm', ['pack', '--silent', '--pack-destination', folder], { cwd: root });
  const env = { npm_config_cache: join(folder, 'cache'), npm_config_better_sqlite3_local_prebuilds: prebuilds };
  for (const spec of [join(folder, tarball), MEMORY_SERVER])
    await execa('npx', ['--yes', '--package', spec, 'node', '--version'], { cwd: folder, env });
  // The cache is keyed by registry, so users of it need the same setting.
  const { stdout: registry } = await execa('npm', ['config', 'get', 'registry']);
  writeFileSync(join(folder, 'npmrc'), `cache=${env.npm_config_cache}\nregistry=${registry}\noffline=true\n`);
}
