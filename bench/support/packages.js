import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startRegistry } from '../../tests/support/registry.js';
import { connectStdio } from './client.js';
import { installedWithDependencies } from './installed.js';
import { until } from './measure.js';
import { treeOf } from './processes.js';
import { relayed, scratchUser } from './scratch.js';

export const npx = (name) => ['npx', '-y', name];

export async function launchAndList(user, command) {
  const client = await connectStdio(user, command);
  await client.listTools();
  return client;
}

/** Launches a package through the relay until it answers from its cache, which shows in its having no child. */
function warmUp(user, name) {
  return until(`${name} starts lazily`, async () => {
    const client = await launchAndList(user, relayed(name, npx(name)));
    const isLazy = treeOf([client.pid]).length === 1;
    await client.close();
    return isLazy;
  });
}

/**
 * Runs `work` for a user who has used these packages before, from a registry on loopback. Each has `code` as its bin,
 * and depends on the packages of this checkout that `needs` names.
 */
export async function withPackages({ names, code, needs = [] }, work) {
  const registry = await startRegistry();
  try {
    for (const { manifest, files } of installedWithDependencies(needs)) registry.publish(manifest, files);
    const dependencies = Object.fromEntries(needs.map((name) => [name, '*']));
    const user = scratchUser();
    const settings = [`registry=${registry.url}`, `prefix=${user.home}/global`, 'update-notifier=false', 'audit=false'];
    writeFileSync(join(user.home, '.npmrc'), settings.join('\n'));
    for (const name of names) {
      registry.publish({ name, version: '1.0.0', bin: { [name]: 'bin.cjs' }, dependencies }, { 'bin.cjs': code });
      await warmUp(user, name);
    }
    return await work(user);
  } finally {
    registry.close();
  }
}
