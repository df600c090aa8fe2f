// Runs the `*.win.js` files with Windows' Node: directly on Windows, and under Wine on Linux, which takes root,
// debootstrap and micromamba. A part of a file's name picks some, and further arguments go to `node --test`.

import { cpSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import manifest from '../../../package.json' with { type: 'json' };
import { cache, installOnce } from '../../support/cache.js';
import { installWine, runUnderWine } from './wine.js';

const HERE = 'tests/e2e/windows';
const COPIED = [
  'dist',
  'package.json',
  'mcp-manager.config.json',
  'tests/fixtures',
  'tests/samples',
  'tests/support',
  HERE,
];
const PACKAGES = [
  'better-sqlite3@13',
  `koffi@${manifest.optionalDependencies.koffi}`,
  '@modelcontextprotocol/sdk@1.32.3',
  '@modelcontextprotocol/server-filesystem@2026.8.31',
  '@modelcontextprotocol/server-memory@2026.8.31',
  'old-cross-spawn@npm:cross-spawn@5.1.0',
];

const root = fileURLToPath(new URL('../../..', import.meta.url));
const packages = join(cache, 'windows-packages');

function installPackages() {
  return installOnce(packages, PACKAGES, () => {
    mkdirSync(packages, { recursive: true });
    writeFileSync(join(packages, 'package.json'), '{}');
    const options = ['--os=win32', '--ignore-scripts', '--no-bin-links', '--no-audit', '--no-fund'];
    return execa('npm', ['install', ...options, ...PACKAGES], { cwd: packages });
  });
}

const [filter = '', ...options] = process.argv.slice(2);
const files = readdirSync(join(root, HERE)).filter((name) => name.endsWith('.win.js') && name.includes(filter));
if (files.length === 0) throw new Error(`No test file has "${filter}" in its name.`);
const args = ['--test', '--test-reporter=spec', '--test-concurrency=1', '--test-force-exit', ...options];
args.push('--test-timeout=600000');

const isWindows = process.platform === 'win32';
const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'mm-windows-')));
try {
  await Promise.all([installPackages(), isWindows || installWine()]);
  const app = join(scratch, 'app');
  for (const path of COPIED) cpSync(join(root, path), join(app, path), { recursive: true });
  cpSync(join(packages, 'node_modules'), join(app, 'node_modules'), { recursive: true });
  const failed = [];
  for (const name of files) {
    const withFile = [...args, `${HERE}/${name}`];
    const { exitCode } = isWindows
      ? await execa(process.execPath, withFile, { cwd: app, stdio: 'inherit', reject: false })
      : await runUnderWine(withFile, { app, scratch });
    if (exitCode !== 0) failed.push(name);
  }
  console.log(`${files.length - failed.length} of ${files.length} files passed. ${failed.join(' ')}`);
  process.exitCode = failed.length > 0 ? 1 : 0;
} finally {
  rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}
