import { CHOOSE_FOLDER } from '../client-advice.ts';
import { packageOf } from '../facts.ts';
import type { ParsedLog } from '../log/parsed-log.ts';
import type { DiagnosisRule } from '../rule.ts';

const BARE_IMPORT =
  /Cannot find (?<kind>module|package) '(?<name>(?:@[\w.-]{1,100}\/)?\w[\w.-]{0,100})(?:\/[^'\n]{0,200})?'/;
const IMPORTER = /(?:imported from|Require stack:\s+-) ([\s\S]{1,400}?_npx[\\/].{1,400})/;

/**
 * The package's own manifest knows. Without it, only an `import` tells: it says "package" of a folder that is not
 * there at all, while an interrupted install leaves folders half filled. `require` has one wording for both.
 */
function isUndeclared(log: ParsedLog, whole: string): boolean {
  const { kind, name } = BARE_IMPORT.exec(whole)?.groups ?? {};
  const importer = IMPORTER.exec(whole)?.[1];
  if (!importer || !name || name === 'bun') return false;
  const declared = log.declares?.(importer, name);
  if (declared !== undefined) return !declared;
  const owner = /.*node_modules\/((?:@[^/]+\/)?[^/]+)/.exec(importer.replaceAll('\\', '/'))?.[1] ?? '';
  const server = packageOf(log)?.replace(/(?<=.)@.*/, '');
  return kind === 'package' && (server === undefined ? owner !== '@modelcontextprotocol/sdk' : server === owner);
}

/** Faults of npx, uv or Docker as they fetch a server, which read like a damaged cache, a wrong name or a bad argument. */
export const RUNNER_RULES: readonly DiagnosisRule[] = [
  {
    cause: 'missing-dependency',
    example:
      "Error: Cannot find package 'zod' imported from /home/dev/.npm/_npx/0123456789abcdef/node_modules/notes/a.js",
    match: BARE_IMPORT,
    when: isUndeclared,
    summary:
      'The package<< {package}>> imports {name}, which was not installed with it, as happens to an undeclared dependency.',
    fix: 'Upgrade the server, or have npx add it: "npx -y -p {name} -p {package|PACKAGE} BIN". A fresh download will lack it too, unless the package declares it.',
    startupOnly: true,
  },
  {
    cause: 'package-cache-corrupt',
    example:
      'Error: Could not locate the bindings file. Tried:\n → /home/dev/.npm/_npx/0123456789abcdef/node_modules/a/a.node',
    match: [
      /Could not locate the bindings file(?:[\s\S]{0,500}?[\\/](?<name>[\w.-]{1,100}\.node)\b)?/,
      /Cannot find native binding|Failed to load native (?:binding|module)/,
    ],
    when: (_log, whole) => /_npx[\\/][\da-f]{8}/.test(whole),
    summary: "npx's cached copy in {npxFolder} lacks the native module<< {name}>> for this Node.",
    fix: 'Delete that one folder, {npxFolder}, and start the server again. If a fresh copy fails too, let npm run install scripts, or use a Node that the module has a build for.',
    startupOnly: true,
  },
  {
    cause: 'package-not-found',
    example: 'npm error Unsupported URL Type "workspace:": workspace:*',
    match: [
      /Unsupported URL Type "(?<name>(?:workspace|catalog|link|portal|patch):)"/,
      /@(?<name>workspace:|catalog:)\S{0,40} failed to resolve/,
    ],
    summary:
      'This release<< of {package}>> names a dependency by "{name}", which only works inside its authors\' repository.',
    fix: 'The release is broken: pin the one before it, as PACKAGE@VERSION, or a later one.',
  },
  {
    cause: 'bad-path',
    example:
      'npm error Invalid tag name "a>b" of package "a>b": Tags may not have any characters that encodeURIComponent encodes.',
    match: [
      /Invalid (?:tag|package) name "[^"\s>]{1,200}>[^"\s=]{1,200}"|Override without name: /,
      /Override for \S{1,200} conflicts with direct dependency|\bEBADDEVENGINES\b/,
    ],
    when: ({ args = [] }, whole) => !args.some((arg) => arg.includes('>') && whole.includes(arg)),
    summary:
      'npm reads the package.json of the folder that it starts in, and refuses its settings, such as overrides written for pnpm.',
    fix: `Start the server in another folder; its own arguments are not at fault. ${CHOOSE_FOLDER}`,
    startupOnly: true,
  },
  {
    cause: 'permission-denied',
    example:
      'error: Failed to install: a.whl\n  Caused by: failed to hardlink file from /a to /b: Invalid cross-device link (os error 18)',
    match:
      /(?:Caused by|cause): [Ff]ailed to (?:hardlink|clone|reflink)\b(?!.*(?:No such file|os error (?:2|3|28|32|112)\)))/,
    summary: 'uv cannot hardlink files from its cache, as happens on a cloud drive or across volumes.',
    fix: 'Set UV_LINK_MODE=copy in the server\'s "env".',
  },
  {
    cause: 'auth-required',
    example: 'docker: Error response from daemon: Head "https://images.example.com/v2/a/manifests/1": denied: denied',
    match:
      /Error response from daemon: \w+ "?https:\/\/(?<name>[\w.:-]{1,200})\/v2\/\S{0,400} (?:denied: denied|unauthorized: (?:incorrect username|.{0,40}expired))/,
    summary:
      'The registry {name} refused the login that Docker has stored for it. An expired one blocks public images too.',
    fix: 'Run "docker logout {name}". If the image is private, then run "docker login {name}".',
  },
  {
    cause: 'bad-arguments',
    example: "error: unexpected argument '--from' found\n\nUsage: uv [OPTIONS] <COMMAND>",
    match: /^Usage: uv(?:\.exe)? \[OPTIONS\] <COMMAND>/m,
    summary: 'uv was given {refusedWord|arguments} without one of its own subcommands, as uvx would be.',
    fix: 'Make the command uvx instead of uv. For a script or a project, put "run" first in "args".',
    startupOnly: true,
  },
];
