import { closeSync, fstatSync, openSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { compileCached } from './code-cache.ts';

/** A CommonJS module as `openBundle` takes it. Done by the build, as it would cost each process a copy of the source. */
export function asBundle(code: string): string {
  return `(function (module, require, __filename, __dirname) {${code}\n})`;
}

/**
 * Opens one of our bundles now and runs it at first use, so that an upgrade or an uninstall in between takes nothing
 * from a running process. Unlike `require` on Node 20, this can skip compiling, which is most of our start-up time.
 */
export function openBundle<Exports>(filename: string, source = openSync(filename, 'r')): () => Exports {
  let module: { exports: unknown } | undefined;
  return () => {
    if (!module) {
      const stats = fstatSync(source);
      const script = compileCached(filename, readFileSync(source, 'utf8'), stats);
      closeSync(source);
      module = { exports: {} };
      script.runInThisContext()(module, require, filename, dirname(filename));
    }
    return module.exports as Exports;
  };
}

/** Whether the path still leads to the file that is open. */
export function isSameFile(path: string, descriptor: number): boolean {
  return statSync(path, { throwIfNoEntry: false })?.ino === fstatSync(descriptor).ino;
}

/** The folder with our package.json, whether this code runs from `dist/` or from its source. */
export function installRoot(): string {
  const file = import.meta.filename;
  return resolve(file, file.endsWith('.ts') ? '../../..' : '../..');
}

export function bundleFile(name: string): string {
  return join(installRoot(), 'dist', `${name}.cjs`);
}

/** The file that Node runs as `mcp-manager`. */
export function mainScript(): string {
  return bundleFile('mcp-manager');
}
