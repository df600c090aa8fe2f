import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startRegistry } from '../../tests/support/registry.js';
import { connectStdio } from './client.js';
import { until } from './measure.js';
import { treeOf } from './processes.js';
import { relayed } from './product.js';
import { scratchUser } from './scratch.js';

export const npx = (name) => ['npx', '-y', name];

export async function launchAndList(user, command) {
  const client = await connectStdio(user, command);
  await client.listTools();
  return client;
}

/** Launches a package through the relay until it answers from its cache, which shows in its having no child. */
function warmUp(user, name) {
  return until(`${name} starts lazily`, async () => {
    const client = await launchAndList(user, await relayed(name, npx(name)));
    const isLazy = treeOf([client.pid]).length === 1;
    await client.close();
    return isLazy;
  });
}

/** Runs `work` for a new user whose npm knows only a registry on loopback, with these packages on it. */
export async function withRegistry(packages, work) {
  const registry = await startRegistry();
  try {
    for (const { manifest, files } of packages) registry.publish(manifest, files);
    const user = scratchUser();
    const settings = [`registry=${registry.url}`, `prefix=${user.home}/global`, 'update-notifier=false', 'audit=false'];
    writeFileSync(join(user.home, '.npmrc'), settings.join('\n'));
    return await work(user);
  } finally {
    registry.close();
  }
}

/** Runs `work` for a user who has used these packages before. Each has `code` as its bin. */
export function withPackages({ names, code }, work) {
  const packages = names.map((name) => ({
    manifest: { name, version: '1.0.0', bin: { [name]: 'bin.cjs' } },
    files: { 'bin.cjs': code },
  }));
  return withRegistry(packages, async (user) => {
    for (const name of names) await warmUp(user, name);
    return work(user);
  });
}
