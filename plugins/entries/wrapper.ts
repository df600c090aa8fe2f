import { unescape as urlDecode } from 'node:querystring';
import manifest from '../../package.json' with { type: 'json' };
import { parseRunArguments, type RunArguments } from '../../src/core/run-arguments.ts';

const OUR_PROGRAM = /(?:^|[\\/])mcp-manager(?:\.(?:cjs|cmd|exe))?$/i;
const LOCAL_PATH = /^(?:[./\\~]|[A-Za-z]:)/;
const INTERPRETERS = new Set(['node', 'nodejs', 'bun', 'sh', 'bash', 'cmd', 'env']);
const PACKAGE_RUNNERS = new Set(['npx', 'bunx', 'pnpx', 'npm', 'pnpm', 'yarn']);
const RUNNER_WORD = /^(?:-.*|\/[cdks]|exec|dlx|x)$/i;

/** Our package by name, as a tarball, or as a git URL. */
const OUR_PACKAGE = new RegExp(
  String.raw`(?:^|[@:/\\=])${manifest.name.slice(1).replace('/', '[/-]')}(?:$|[@#]|\.git|-\d[\w.-]{0,50}\.tgz$)`,
);

const programName = (word: string): string =>
  (word.split(/[\\/]/).at(-1) ?? '').toLowerCase().replace(/\.(?:cmd|exe)$/, '');

/** Where our own arguments begin, or undefined where the words launch something else. */
function startOfOurArguments(words: readonly string[]): number | undefined {
  if (!words.some((word) => /mcp-manager/i.test(word))) return undefined;
  let downloads = false;
  for (const [index, word] of words.entries()) {
    if (downloads && OUR_PACKAGE.test(word)) return index + (words[index + 1] === 'mcp-manager' ? 2 : 1);
    // To a package runner, the name alone or under another scope is someone else's package.
    if (OUR_PROGRAM.test(word)) return downloads && !LOCAL_PATH.test(word) ? undefined : index + 1;
    if (PACKAGE_RUNNERS.has(programName(word))) downloads = true;
    else if (!INTERPRETERS.has(programName(word)) && !RUNNER_WORD.test(word)) return undefined;
  }
  return undefined;
}

/** What a command line does with mcp-manager, if anything. Throws where it calls `run` wrongly. */
export function recognise(words: readonly string[]): RunArguments | 'manager' | undefined {
  const start = startOfOurArguments(words);
  if (start === undefined) return undefined;
  const ours = words.slice(start);
  const homeWords = ours[0] === '--home' ? 2 : ours[0]?.startsWith('--home=') ? 1 : 0;
  return ours[homeWords] === 'run' ? parseRunArguments(ours.toSpliced(homeWords, 1)) : 'manager';
}

export const gatewayUrl = (port: number, name: string, client: string): string =>
  `http://127.0.0.1:${port}/mcp/${encodeURIComponent(name)}?client=${client}`;

/** The inventory server behind a URL of our gateway. */
export function gatewayServerOf(url: string | null): string | undefined {
  const name = /^http:\/\/(?:127\.0\.0\.1|localhost):\d+\/mcp\/([^/?]+)\/?\?client=/.exec(url ?? '')?.[1];
  return name && urlDecode(name);
}
