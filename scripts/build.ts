import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import { type BuildOptions, build, type OutputFile, type Plugin } from 'esbuild';
import { builtinClients } from '../plugins/builtin.ts';
import { summariesFile, summarise } from '../src/clients/origin/clients.ts';
import { asBundle, installRoot } from '../src/system/bundles.ts';
import { replaceFile } from '../src/system/replace.ts';
import { declareToolsNow, trimSdk } from './manager-bundle.ts';

const root = installRoot();
const dist = join(root, 'dist');

// CommonJS, because Node starts it faster and in less memory. docs/internals/architecture.md says why there are several.
const BUNDLES = {
  'mcp-manager': 'src/main.ts',
  workload: 'src/relay/host/workload.ts',
  park: 'src/relay/park/waiter.ts',
  remote: 'src/transports/remote.ts',
  'entry-lookup': 'src/clients/origin/worker.ts',
  cli: 'src/cli/bundle.ts',
  'copy-lookup': 'src/cli/serve/copy-lookup.ts',
  'share-host': 'src/relay/share-host/main.ts',
  'service-keeper': 'src/services/keeper/main.ts',
  'windows-launcher': 'src/launcher/windows/entry.ts',
  'npx-installer': 'src/transports/npx/installer/main.ts',
  keychain: 'src/system/keychain/helper.ts',
  'link-tree': 'src/versions/link-tree.ts',
  reaper: 'supervisor/process/reaper.ts',
  'mcp-manager-watchdog': 'supervisor/process/windows/watchdog.ts',
};

/** The bundles that `openBundle` loads. */
const CACHED = new Set(['relay.cjs', 'workload.cjs', 'park.cjs', 'cli.cjs', 'serve.cjs']);

const keepRemoteApart: Plugin = {
  name: 'keep-remote-apart',
  setup(bundler) {
    bundler.onResolve({ filter: /\/remote\.ts$/ }, ({ kind, path, resolveDir }) => {
      const isRemote = kind === 'dynamic-import' && resolve(resolveDir, path) === resolve(root, BUNDLES.remote);
      return isRemote ? { path: './remote.cjs', external: true } : undefined;
    });
  },
};

/** jsonc-parser fills tables when it is loaded: for its formatter, which we never use, and for an inlined enum. */
const dropUnusedTables: Plugin = {
  name: 'drop-unused-tables',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/string-intern$/ }, ({ resolveDir }) => ({
      path: join(resolveDir, 'string-intern.js'),
      sideEffects: false,
    }));
    bundler.onLoad({ filter: /jsonc-parser.lib.esm.impl.scanner\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace('(function (CharacterCodes)', '/* @__PURE__ */ $&'),
    }));
  },
};

/** Making the descriptors' schema and applying it to the built-in ones would cost every command 30 ms. */
const checkDescriptorsNow: Plugin = {
  name: 'check-descriptors-now',
  setup(bundler) {
    bundler.onLoad({ filter: /plugins.builtin\.ts$/ }, () => ({
      contents: `const clients = JSON.parse(${JSON.stringify(JSON.stringify(builtinClients()))});
        export const builtinClients = () => clients;`,
    }));
    // A user's own descriptors still need it. esbuild runs a module when it is first required.
    bundler.onResolve({ filter: /\/descriptor-schema\.ts$/ }, ({ kind, path }) =>
      kind === 'import-statement' ? { path, namespace: 'deferred' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'deferred' }, ({ path }) => ({
      contents: `export const descriptorSchema = new Proxy({}, { get: (_, key) => require(${JSON.stringify(path)}).descriptorSchema[key] });`,
      resolveDir: join(root, 'plugins'),
    }));
  },
};

/** Importing the module would read every property, and reading `title` aborts a Node whose console has none. */
const useGlobalProcess: Plugin = {
  name: 'use-global-process',
  setup(bundler) {
    // A module for each importer, so that only those that name stdin open it.
    bundler.onResolve({ filter: /^(?:node:)?process$/ }, ({ kind, importer }) =>
      kind === 'import-statement' ? { path: relative(root, importer), namespace: 'process-for' } : undefined,
    );
    const named = ['execArgv', 'execPath', 'hrtime', 'platform', 'stdin', 'stdout'].map(
      (name) => `export const ${name} = /* @__PURE__ */ (() => process.${name})();`,
    );
    bundler.onLoad({ filter: /./, namespace: 'process-for' }, () => ({
      contents: ['export default process;', ...named].join('\n'),
    }));
  },
};

/** An idle process checks the config, and never describes its fields. */
const dropFieldMeanings: Plugin = {
  name: 'drop-field-meanings',
  setup(bundler) {
    bundler.onLoad({ filter: /src.config.schema\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace(/(?<=,\s+)(['"])(?:(?!\1).)+\.\1(?=,?\s*\])/g, "''"),
      loader: 'ts',
    }));
  },
};

const GETTERS = [
  `get url(){return require('node:url').pathToFileURL(__filename).href}`,
  // Clients strip ComSpec, and cross-spawn would then take a cmd.exe from the working folder.
  String.raw`get comspec(){return process.env.ComSpec||(process.env.SystemRoot||'C:\\Windows')+'\\System32\\cmd.exe'}`,
];

const FOR_NODE: BuildOptions = {
  entryPoints: BUNDLES,
  outExtension: { '.js': '.cjs' },
  platform: 'node',
  format: 'cjs',
  target: 'node20.19',
  mainFields: ['module', 'main'],
  supported: { 'dynamic-import': false },
  external: ['better-sqlite3'],
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 160,
  define: {
    'import.meta.filename': '__filename',
    'import.meta.url': 'bundle.url',
    // Where a client's PATH lacks getconf, pidusage would print a stack trace before it takes the usual values.
    'process.env.PIDUSAGE_SILENT': '"1"',
    'process.env.comspec': 'bundle.comspec',
  },
  banner: { js: `'use strict';const bundle={${GETTERS.join()}};` },
  plugins: [keepRemoteApart, dropUnusedTables, checkDescriptorsNow, useGlobalProcess, declareToolsNow, trimSdk],
};

/** Every connection or window pays for their size. Short names take a third of a MiB off each relay, and methods keep theirs in a stack trace. */
const IDLE: BuildOptions = {
  ...FOR_NODE,
  entryPoints: { relay: 'src/cli/relay.ts', serve: 'src/cli/serve/main.ts' },
  minifyIdentifiers: true,
  plugins: [...(FOR_NODE.plugins ?? []), dropFieldMeanings],
};

/** Left readable, since its crash quotes its source. */
const EXAMPLE: BuildOptions = {
  entryPoints: { example: 'src/example/server.ts' },
  outExtension: FOR_NODE.outExtension,
  platform: 'node',
};

const WAITER: BuildOptions = {
  entryPoints: { 'mcp-manager-waiter': 'src/relay/park/waiter.pl' },
  loader: { '.pl': 'copy' },
};

const FOR_BROWSERS: BuildOptions = {
  entryPoints: [
    { in: 'dashboard/page/main.tsx', out: 'page' },
    { in: 'dashboard/page/styles/index.css', out: 'page' },
    { in: 'dashboard/page/icon.svg', out: 'icon' },
  ],
  target: ['chrome123', 'firefox121', 'safari17.5'],
  loader: { '.svg': 'copy' },
  minify: true,
};

async function bundle(options: BuildOptions): Promise<OutputFile[]> {
  const common = { absWorkingDir: root, outdir: dist, bundle: true, logLevel: 'warning' } as const;
  return (await build({ ...options, ...common, write: false })).outputFiles;
}

/** esbuild leaves such characters in regular expressions, and a single one doubles the memory that the source takes. */
function asAscii(code: string): string {
  return code.replace(/[\u0080-\uffff]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

const outputs = (await Promise.all([FOR_NODE, IDLE, EXAMPLE, WAITER, FOR_BROWSERS].map(bundle))).flat();
mkdirSync(dist, { recursive: true });
const names = new Set([...outputs.map(({ path }) => path), summariesFile()].map((path) => basename(path)));
for (const name of readdirSync(dist)) if (!names.has(name)) rmSync(join(dist, name), { recursive: true, force: true });
for (const { path, text: built } of outputs) {
  const text = CACHED.has(basename(path)) ? asBundle(asAscii(built)) : built;
  // A new file each time, as running relays hold the old ones open.
  replaceFile(path, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
}
replaceFile(summariesFile(), JSON.stringify(builtinClients().map(summarise)), { mode: 0o644 });
