import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Script } from 'node:vm';
import { bundleFile, codeCacheOf, installRoot, mainScript } from '../src/system/bundles.ts';
import { replaceFile } from '../src/system/replace.ts';

const REHEARSAL_MS = 20_000;

const GREETING = [
  {
    id: 1,
    method: 'initialize',
    params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: '' } },
  },
  { method: 'notifications/initialized' },
  { id: 2, method: 'tools/list' },
]
  .map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
  .join('');

/** Compiles a bundle's top level. V8 compiles each function at its first call. */
export function precompile(path: string, text: string): void {
  replaceFile(codeCacheOf(path), new Script(text, { filename: path }).createCachedData(), { mode: 0o644 });
}

/**
 * Adds to the relay's cache just the functions that a lazy start calls: loading them all takes 4 ms longer, and so does
 * compiling them on use. A rehearsal that fails costs only that time.
 */
export function rehearseLazyStart(): void {
  const stateDir = mkdtempSync(join(tmpdir(), 'mm-build-'));
  const options = { cwd: stateDir, env: { PATH: process.env.PATH, HOME: stateDir }, timeout: REHEARSAL_MS };
  const run = (program: string[], command: string[], input: string): void => {
    const args = [...program, 'example', '--home', stateDir, '--lazy', '--', ...command];
    spawnSync(process.execPath, args, { ...options, input });
  };
  const rehearsal = [
    join(installRoot(), 'scripts/rehearsal.cjs'),
    bundleFile('relay'),
    codeCacheOf(bundleFile('relay')),
  ];
  const example = [process.execPath, bundleFile('example')];
  run([mainScript(), 'run'], example, GREETING);
  run(rehearsal, example, GREETING);
  // Without a request, the relay works out what npx would run, and starts nothing.
  run(rehearsal, ['npx', '--offline', 'example'], '');
  rmSync(stateDir, { recursive: true, force: true });
}
