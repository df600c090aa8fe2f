// The real runtimes from which set-ups are made, installed once into a cache.
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { cache, installOnce } from '../../support/cache.js';
import { python } from '../real-clients/programs.js';

const ENVIRONMENTS = { uv: ['uv'], 'old-runtimes': ['nodejs=14', 'python=3.8'] };

export const RUNTIMES = {
  node: process.execPath,
  npm: join(dirname(process.execPath), 'npm'),
  npx: join(dirname(process.execPath), 'npx'),
  python3: python,
  uv: join(cache, 'uv/bin/uv'),
  uvx: join(cache, 'uv/bin/uvx'),
  oldNode: join(cache, 'old-runtimes/bin/node'),
  oldPython: join(cache, 'old-runtimes/bin/python'),
};

export async function installRuntimes() {
  for (const [name, specs] of Object.entries(ENVIRONMENTS)) {
    const prefix = join(cache, name);
    await installOnce(prefix, specs, () =>
      execa('micromamba', ['create', '-y', '-p', prefix, '-c', 'conda-forge', ...specs]),
    );
  }
}
