// Holds the code to the table of layers in docs/internals/architecture.md, and to the rules that follow it there.
import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { groupBy } from '../src/core/group-by.ts';
import { installRoot } from '../src/system/bundles.ts';

const MAX_LINE_LENGTH = 200;
const IMPORT = /(?:^(?:import|export)\b[^;]*?\bfrom |\bimport\()'(\.[^']*\.tsx?)'/gm;
const EXPORTED_TYPE = /^export (?:abstract )?(?:class|interface|type) (\w+)/gm;

type Import = [from: string, to: string];

const read = (path: string): string => readFileSync(join(installRoot(), path), 'utf8');

const codeIn = (...folders: string[]): string[] =>
  folders
    .flatMap((folder) =>
      readdirSync(join(installRoot(), folder), { recursive: true, encoding: 'utf8' }).map(
        (path) => `${folder}/${path.replaceAll('\\', '/')}`,
      ),
    )
    .filter((path) => /\.(?:tsx?|c?js)$/.test(path));

const captures = (text: string, pattern: RegExp): string[] =>
  [...text.matchAll(pattern)].map(([, first = '']) => first);

/** The folders in the table's second column, in reading order. */
function layerOrder(): string[] {
  const table = /^## Layers\n(.*?)^## /ms.exec(read('docs/internals/architecture.md'))?.[1] ?? '';
  return captures(table, /^\|[^|]*\|([^|]*)\|/gm).flatMap((cell) => captures(cell, /`([^`]+)`/g));
}

function layerFaults(files: readonly string[], imports: readonly Import[]): string[] {
  const order = layerOrder();
  const rankOf = (file: string): number => order.findIndex((path) => `${file}/`.startsWith(`${path}/`));
  return [
    ...files.filter((file) => rankOf(file) === -1).map((file) => `${file} is in no folder of the table.`),
    ...imports
      .filter(([from, to]) => rankOf(to) > rankOf(from))
      .map(([from, to]) => `${from} imports ${to}, which comes later in the table.`),
  ];
}

/** An import as seen from the nearest folder that holds both files, where each end is a file or a whole subfolder. */
function amongSiblings([from, to]: Import): Import {
  const [a, b] = [from.split('/'), to.split('/')];
  const depth = a.findIndex((step, index) => step !== b[index]) + 1;
  return [a.slice(0, depth).join('/'), b.slice(0, depth).join('/')];
}

function circles(imports: readonly Import[]): string[] {
  const byImporter = groupBy(imports, ([from]) => from);
  const visited = new Set<string>();
  const visit = (node: string, trail: readonly string[]): string[] => {
    if (trail.includes(node)) return [`A circle: ${[...trail.slice(trail.indexOf(node)), node].join(' → ')}`];
    if (visited.has(node)) return [];
    visited.add(node);
    return (byImporter.get(node) ?? []).flatMap(([, to]) => visit(to, [...trail, node]));
  };
  return [...new Set([...byImporter.keys()].flatMap((node) => visit(node, [])))];
}

function sharedTypeNames(files: readonly string[]): string[] {
  const types = files.flatMap((file) => captures(read(file), EXPORTED_TYPE).map((name) => ({ name, file })));
  return [...groupBy(types, ({ name }) => name)]
    .filter(([, namesakes]) => namesakes.length > 1)
    .map(([name, namesakes]) => `The type ${name} is exported by ${namesakes.map(({ file }) => file).join(' and ')}.`);
}

const longLines = (file: string): string[] =>
  read(file)
    .split('\n')
    .flatMap((line, index) =>
      line.length > MAX_LINE_LENGTH ? `${file}:${index + 1} has over ${MAX_LINE_LENGTH} characters.` : [],
    );

const source = codeIn('src', 'plugins', 'supervisor', 'tools', 'dashboard');
const imports = source.flatMap((from) =>
  captures(read(from), IMPORT).map((path): Import => [from, posix.join(posix.dirname(from), path)]),
);
// The table orders what lies in `src` and what lies beside it, so `src` is no unit of its own.
const withoutSrc = (path: string): string => path.replace(/^src\//, '');
const faults = [
  ...layerFaults(source, imports),
  ...circles(
    imports.filter(([from, to]) => from !== to).map(([from, to]) => amongSiblings([withoutSrc(from), withoutSrc(to)])),
  ),
  ...sharedTypeNames(source),
  ...[...source, ...codeIn('scripts', 'bench', 'tests')].flatMap(longLines),
];
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
