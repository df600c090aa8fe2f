// Installs popular MCP servers into a scratch folder, then compares each direct and relayed where it has no network.
// It needs Linux, with chromium, micromamba, unshare and ip.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { placesIn, servers } from './servers.js';

/** With its own process ids too, so that whatever is left over can be counted, and ends with the run. */
const NAMESPACES = ['--net', '--pid', '--fork', '--mount-proc', '--map-root-user'];

const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'mm-real-')));
try {
  const places = placesIn(scratch);
  const specs = (python) =>
    servers(places)
      .filter((server) => Boolean(server.python) === python)
      .map(({ name, version }) => `${name}${python ? '=' : '@'}${version}`);
  await execa('npm', ['install', '--prefix', places.npmPrefix, '--ignore-scripts', ...specs(false)]);
  await execa('micromamba', ['create', '-y', '-p', places.pythonPrefix, '-c', 'conda-forge', ...specs(true)]);

  const compare = [process.execPath, fileURLToPath(new URL('compare.js', import.meta.url)), scratch];
  const isolated = [...NAMESPACES, 'sh', '-c', 'ip link set lo up && "$@"; exit', 'sh', ...compare];
  const { exitCode } = await execa('unshare', isolated, { stdio: 'inherit', reject: false });
  process.exitCode = exitCode ?? 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
