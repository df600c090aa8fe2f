// Builds 0.1.0 from this repository's history, so that what the tests upgrade is what that release really wrote.
import { mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

const RELEASE_COMMIT = 'd7f4bb2';
const root = fileURLToPath(new URL('../../..', import.meta.url));

export default async function setup(project) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'mm-release-')));
  await execa('git', ['archive', RELEASE_COMMIT], { cwd: root, buffer: { stdout: false } }).pipe('tar', ['-x'], {
    cwd: folder,
  });
  symlinkSync(join(root, 'node_modules'), join(folder, 'node_modules'));
  await execa('npm', ['run', 'build'], { cwd: folder });
  project.provide('releasedBin', join(folder, 'dist/mcp-manager.cjs'));
  return () => rmSync(folder, { recursive: true });
}
