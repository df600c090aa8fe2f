import { join } from 'node:path';
import { expect, test } from 'vitest';
import { localSourceOf } from '../../src/packages/local-source.ts';
import { sandbox } from '../support/sandbox.js';

test.each([
  ['node ~/notes/dist/index.js', 'notes'],
  ['node ~/notes/dist/unbuilt.js', 'notes'],
  ['node ~/notes', 'notes'],
  ['npx tsx ~/notes/dist/index.js', 'notes'],
  ['npm --prefix ~/notes start', 'notes'],
  ['uv --directory ~/notes run server.py', 'notes'],
  ['uv run --project=~/notes notes', 'notes'],
  ['uvx --from ~/notes notes', 'notes'],
  ['~/notes/.venv/bin/python -m notes', 'notes'],
  ['sh -c cd_~/notes_&&_node_dist/index.js', 'notes'],
  ['python3 ~/loose/server.py', 'loose'],
  ['npx -y files-mcp ~/notes', undefined],
  ['node ~/notes/node_modules/a/index.js', undefined],
  ['docker run -i notes server.py', undefined],
])('the source of %s is in %s', (line, folder) => {
  const { write, userHome, cwd, env } = sandbox();
  for (const file of [
    'package.json',
    'notes/package.json',
    'notes/dist/index.js',
    'notes/server.py',
    'notes/.venv/pyvenv.cfg',
    'loose/server.py',
  ])
    write(file, '');
  const [command, ...args] = line.split(' ').map((word) => word.replace(/_(?!modules)/g, ' ').replace('~', userHome));
  const source = localSourceOf({ transport: 'stdio', command, args, cwd, env }, userHome);
  expect(source?.folder).toBe(folder && join(userHome, folder));
});
