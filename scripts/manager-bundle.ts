// What keeps `serve.cjs` small: a manager runs in every window, and most of them only ever list their tools.
import { readFileSync } from 'node:fs';
import { type Plugin, transform } from 'esbuild';
import { declarations } from '../tools/server/declarations.ts';

export const declareToolsNow: Plugin = {
  name: 'declare-tools-now',
  setup(bundler) {
    bundler.onLoad({ filter: /tools.server.declarations\.ts$/ }, () => ({
      contents: `export const declarations = JSON.parse(${JSON.stringify(JSON.stringify(declarations))});`,
    }));
  },
};

/** A whole statement as esbuild prints it, where only the next one starts a line with a word. */
const SCHEMA = /^((?:export )?const \w+Schema = )([\s\S]*?);$(?=\n\w|\n$)/gm;

export const trimSdk: Plugin = {
  name: 'trim-sdk',
  setup(bundler) {
    // The SDK builds the schema of every message as it loads. Marked as pure, those that no server uses are left out.
    bundler.onLoad({ filter: /@modelcontextprotocol.sdk.dist.esm.types\.js$/ }, async ({ path }) => ({
      contents: (await transform(readFileSync(path, 'utf8'))).code.replace(SCHEMA, '$1/* @__PURE__ */ (() => $2)();'),
    }));
    // It makes a JSON Schema validator for each server, which only the answer to an elicitation needs.
    bundler.onResolve({ filter: /\/ajv-provider\.js$/ }, ({ kind, path, resolveDir }) =>
      kind === 'import-statement' ? { path, namespace: 'deferred-ajv', pluginData: resolveDir } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'deferred-ajv' }, ({ path, pluginData }) => ({
      contents: `export class AjvJsonSchemaValidator {
        getValidator(schema) {
          this.real ??= new (require(${JSON.stringify(path)}).AjvJsonSchemaValidator)();
          return this.real.getValidator(schema);
        }
      }`,
      resolveDir: pluginData,
    }));
  },
};
