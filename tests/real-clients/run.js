// Runs the tests that use real clients and servers, where they have no network but loopback. Arguments go to Vitest.
// It needs Linux, with chromium, micromamba, unshare and ip.
import { execa } from 'execa';
import { installPrograms } from './programs.js';

/** With its own process ids too, so that nothing outlives the run. The shell stays, to reap orphans. */
const NAMESPACES = ['--net', '--pid', '--fork', '--kill-child', '--mount-proc', '--map-root-user'];

await installPrograms();
const vitest = ['vitest', 'run', '--config', 'tests/real-clients/vitest.config.js', ...process.argv.slice(2)];
const isolated = [...NAMESPACES, 'sh', '-c', 'ip link set lo up && "$@"; exit', 'sh', ...vitest];
const { exitCode } = await execa('unshare', isolated, { stdio: 'inherit', reject: false, preferLocal: true });
process.exitCode = exitCode ?? 1;
