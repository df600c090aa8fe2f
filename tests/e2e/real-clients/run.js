// Runs the tests that use real clients and servers, where they have no network but loopback. A part of a file's name picks some.
// It needs Linux, with chromium, micromamba, unshare and ip.

import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { installRuntimes } from '../repair/runtimes.js';
import { fillNpxCache } from './npx-cache.js';
import { installPrograms } from './programs.js';

/** With its own process ids too, so that nothing outlives the run. The shell stays, to reap orphans. */
const NAMESPACES = ['--net', '--pid', '--fork', '--kill-child', '--mount-proc', '--map-root-user'];

const [filter = '', ...options] = process.argv.slice(2);
const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'mm-npx-')));
try {
  await installPrograms();
  await installRuntimes();
  if ('cold-start'.includes(filter)) await fillNpxCache(scratch);
  const vitest = ['vitest', 'run', '--config', 'tests/e2e/real-clients/vitest.config.js', filter, ...options].filter(
    Boolean,
  );
  const isolated = [...NAMESPACES, 'sh', '-c', 'ip link set lo up && "$@"; exit', 'sh', ...vitest];
  const env = { NPX_SCRATCH: scratch };
  const { exitCode } = await execa('unshare', isolated, { env, stdio: 'inherit', reject: false, preferLocal: true });
  process.exitCode = exitCode ?? 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
