// Fails if a relative link or an anchor in the README, the changelog or docs/ leads nowhere.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { installRoot } from '../src/system/bundles.ts';

const root = installRoot();
const withoutFences = (file: string): string => readFileSync(file, 'utf8').replace(/^ *```.*?^ *```/gms, '');

/** As GitHub makes them from headings. */
const anchorsOf = (file: string): string[] =>
  [...withoutFences(file).matchAll(/^#+ (.*)/gm)].map(([, heading = '']) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  );

function resolves(page: string, link: string): boolean {
  const [path = '', anchor] = link.split('#');
  const target = path ? join(dirname(page), decodeURI(path)) : page;
  return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor));
}

const docs = readdirSync(join(root, 'docs'), { recursive: true, encoding: 'utf8' }).map((path) => join('docs', path));
const pages = ['README.md', 'CHANGELOG.md', ...docs].filter((path) => path.endsWith('.md'));
for (const page of pages.map((path) => join(root, path))) {
  const prose = withoutFences(page).replace(/`[^`\n]*`/g, '');
  for (const [, link = ''] of prose.matchAll(/\]\((?![a-z]+:)([^)\s]+)/g)) {
    if (resolves(page, link)) continue;
    console.error(`${relative(root, page)} links to ${link}, which does not exist.`);
    process.exitCode = 1;
  }
}
