import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import which from 'which';

const PAGE = 'data:text/html,<title>A local page</title>';

/** What the calls below read, by path in the servers' working directory. */
export const FILES = {
  'note.txt': 'A note with non-ASCII letters: Zoë 日本',
  'eslint.config.mjs': "export default [{ rules: { 'no-unused-vars': 'error' } }];",
  'sample.js': 'const unused = 1;',
  'sample.drawio': '<mxfile><diagram id="a" name="First page"><mxGraphModel/></diagram></mxfile>',
};

/** Each server with its command, and one harmless local call whose result must hold `expected`. */
export function servers({ npmPrefix, pythonPrefix, project }) {
  const chromium = which.sync('chromium');
  const bin = (name) => join(npmPrefix, 'node_modules/.bin', name);
  const reference = (name, args, call, expected) => ({
    name: `@modelcontextprotocol/server-${name}`,
    version: '2026.8.31',
    command: [bin(`mcp-server-${name}`), ...args],
    call,
    expected,
  });
  return [
    {
      name: '@playwright/mcp',
      version: '0.0.83',
      command: [bin('playwright-mcp'), '--headless', '--isolated', '--no-sandbox', '--executable-path', chromium],
      call: { name: 'browser_evaluate', arguments: { function: '() => `sum ${20 + 22}`' } },
      expected: 'sum 42',
    },
    {
      name: 'chrome-devtools-mcp',
      version: '1.11.0',
      command: [
        bin('chrome-devtools-mcp'),
        ...['--headless', '--isolated', '--no-usage-statistics', '--no-performance-crux'],
        ...[`--executable-path=${chromium}`, '--chrome-arg=--no-sandbox'],
      ],
      env: { CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: '1' },
      call: { name: 'new_page', arguments: { url: PAGE } },
      expected: 'A local page',
    },
    {
      name: '@upstash/context7-mcp',
      version: '4.1.1',
      command: [bin('context7-mcp')],
      // Both its tools ask a remote service, so the only local answer is a refusal.
      call: { name: 'query-docs', arguments: {} },
      expected: 'libraryId',
    },
    reference('filesystem', [project], { name: 'read_text_file', arguments: { path: 'note.txt' } }, 'Zoë 日本'),
    reference(
      'sequential-thinking',
      [],
      {
        name: 'sequentialthinking',
        arguments: { thought: 'One', thoughtNumber: 1, totalThoughts: 1, nextThoughtNeeded: false },
      },
      'thoughtHistoryLength',
    ),
    reference('memory', [], { name: 'read_graph', arguments: {} }, 'entities'),
    reference('everything', [], { name: 'get-sum', arguments: { a: 20, b: 22 } }, '42'),
    {
      name: 'next-devtools-mcp',
      version: '0.4.0',
      command: [bin('next-devtools-mcp')],
      env: { NEXT_TELEMETRY_DISABLED: '1' },
      call: { name: 'nextjs_docs', arguments: {} },
      expected: 'Next.js',
    },
    {
      name: '@eslint/mcp',
      version: '0.3.13',
      command: [bin('mcp')],
      call: { name: 'lint-files', arguments: { filePaths: [join(project, 'sample.js')] } },
      expected: 'no-unused-vars',
    },
    {
      name: 'mcp-hello-world',
      version: '1.1.2',
      command: [bin('mcp-hello-world')],
      call: { name: 'add', arguments: { a: 20, b: 22 } },
      expected: '42',
    },
    {
      name: '@drawio/mcp',
      version: '1.6.1',
      command: [bin('drawio-mcp')],
      call: { name: 'list_pages', arguments: { path: join(project, 'sample.drawio') } },
      expected: 'First page',
    },
    {
      name: 'mcp',
      version: '1.28.1',
      python: true,
      command: [join(pythonPrefix, 'bin/python'), fileURLToPath(new URL('server.py', import.meta.url))],
      call: { name: 'add', arguments: { a: 20, b: 22 } },
      expected: '42',
    },
  ];
}

export const placesIn = (folder) => ({
  npmPrefix: join(folder, 'npm'),
  pythonPrefix: join(folder, 'python'),
  home: join(folder, 'home'),
  project: join(folder, 'home/project'),
});
