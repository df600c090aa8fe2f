import { unescape as urlDecode } from 'node:querystring';
import manifest from '../../package.json' with { type: 'json' };
import { commandIndex } from '../../src/core/command-index.ts';
import { parseRunArguments, type RunArguments } from '../../src/core/run-arguments.ts';

const OUR_PROGRAM = /(?:^|[\\/])mcp-manager(?:\.(?:cjs|cmd|exe))?$/i;
const LOCAL_PATH = /^(?:[./\\~]|[A-Za-z]:)/;
const INTERPRETERS = new Set(['node', 'nodejs', 'mcp-manager-node', 'bun', 'sh', 'bash', 'cmd', 'env']);
const PACKAGE_RUNNERS = new Set(['npx', 'bunx', 'pnpx', 'npm', 'pnpm', 'yarn']);
const RUNNER_ARG = /^(?:-.*|\/[cdks]|exec|dlx|x)$/i;

/** Our package by name, as a tarball, or as a git URL. */
const OUR_PACKAGE = new RegExp(
  String.raw`(?:^|[@:/\\=])${manifest.name.slice(1).replace('/', '[/-]')}(?:$|[@#]|\.git|-\d[\w.-]{0,50}\.tgz$)`,
);

const programName = (arg: string): string =>
  (arg.split(/[\\/]/).at(-1) ?? '').toLowerCase().replace(/\.(?:cmd|exe)$/, '');

/** Where our own arguments begin, or undefined where the command launches something else. */
function startOfOurArguments(argv: readonly string[]): number | undefined {
  if (!argv.some((arg) => /mcp-manager/i.test(arg))) return undefined;
  let downloads = false;
  for (const [index, arg] of argv.entries()) {
    if (downloads && OUR_PACKAGE.test(arg)) return index + (argv[index + 1] === 'mcp-manager' ? 2 : 1);
    // To a package runner, the name alone or under another scope is someone else's package.
    if (OUR_PROGRAM.test(arg)) return downloads && !LOCAL_PATH.test(arg) ? undefined : index + 1;
    if (PACKAGE_RUNNERS.has(programName(arg))) downloads = true;
    else if (!INTERPRETERS.has(programName(arg)) && !RUNNER_ARG.test(arg)) return undefined;
  }
  return undefined;
}

/** What a command line does with mcp-manager, if anything. Throws where it calls `run` wrongly. */
export function recognise(argv: readonly string[]): RunArguments | 'manager' | undefined {
  const start = startOfOurArguments(argv);
  if (start === undefined) return undefined;
  const ours = argv.slice(start);
  const at = commandIndex(ours);
  return ours[at] === 'run' ? parseRunArguments(ours.toSpliced(at, 1)) : 'manager';
}

export const gatewayUrl = (port: number, name: string, client: string): string =>
  `http://127.0.0.1:${port}/mcp/${encodeURIComponent(name)}?client=${client}`;

/** The inventory server behind a URL of our gateway. */
export function gatewayServerOf(url: string | null): string | undefined {
  const name = /^http:\/\/(?:127\.0\.0\.1|localhost):\d+\/mcp\/([^/?]+)\/?\?client=/.exec(url ?? '')?.[1];
  return name && urlDecode(name);
}
