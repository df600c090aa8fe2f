import type { DiagnosisRule } from '../../rule.ts';
import { ABSENT, near, PROGRAMMING_FAULT, UNSET } from './vocabulary.ts';

const MISSING = `${ABSENT}|not installed`;
const FILE = String.raw`\w{1,40}\.(?:json|ya?ml|toml|ini|conf|db|sqlite3?|pem)`;
const IS_ERROR = /error|exception|fatal|panic|failure|[❌✗✖]/iu;
const MAY_PASS =
  /time[sd]? ?out|retry|again|later|temporar|\byet\b|connect|network|download|\b(?:tool|route|endpoint|[45]\d\d)\b|\b(?:GET|POST) \/|https?:/i;

const STATEMENTS: readonly Pick<DiagnosisRule, 'cause' | 'example' | 'match' | 'summary' | 'fix'>[] = [
  {
    cause: 'missing-env',
    example: 'Error: NOTES_HOME has no value',
    match: [
      near('<variable>', `${UNSET}|no value|needed|mandatory|please add`, 50),
      /<variable>.{0,60}\b(?:from|in) (?:the |your )?env/i,
    ],
    summary: 'The server needs {variables} in its environment.',
    fix: 'Set {variables} in the server\'s "env" in the client\'s config.',
  },
  {
    cause: 'auth-required',
    example: 'Error: wrong password; logon denied',
    match: [
      near('password|(?:api|access|auth|bot|refresh) token|credentials', 'invalid|incorrect|wrong|revoked', 12),
      /\b(?:log ?(?:in|on)|auth) (?:failure|denied)|Protected resource .{0,60}not match|\b(?:lacks?|missing|insufficient) (?:\S+ ){0,2}scopes?\b/i,
    ],
    summary: 'The credentials are refused.',
    fix: "Sign in again, or put a valid key in the server's config.",
  },
  {
    cause: 'permission-denied',
    example: 'Error: /srv/notes is not readable',
    match: [
      near('<path>', 'not (?:writable|readable|executable)|(?:insufficient|no) (?:\\w+ )?permissions?', 15),
      /not authori[sz]ed to send Apple events/i,
    ],
    summary: 'The server lacks access to {path|something on this machine}.',
    fix: 'Give it that access, or point it at a place that it may use.',
  },
  {
    cause: 'runtime-version',
    example: 'Error: unsupported architecture riscv64',
    match: /\bunsupported (?:platform|architecture|operating system)\b/i,
    summary: 'The server has no build for this system.',
    fix: 'Run it on a system that it supports, or in a container.',
  },
  {
    cause: 'command-not-found',
    example: 'Error: could not locate the pandoc binary',
    match: [
      near('executable|binary|interpreter|CLI', MISSING, 12),
      /not installed or (?:is )?not (?:\w+ )?(?:in|on) .{0,12}PATH/,
    ],
    summary: 'A program that the server needs is not there.',
    fix: 'Install it, or put its folder in PATH in the server\'s "env".',
  },
  {
    cause: 'missing-dependency',
    example: 'OSError: libvips library not found',
    match: [near('modules?|librar(?:y|ies)|dependenc(?:y|ies)', MISSING, 25), near('browser', 'not installed', 20)],
    summary: 'Something that the server depends on is not installed.',
    fix: 'Install what it names, for the runtime that runs the server.',
  },
  {
    cause: 'bad-path',
    example: "Error: couldn't find notes.yaml",
    match: [near(`<path>|${FILE}`, `${ABSENT}|invalid (?:directory|folder|path)`, 8)],
    summary: 'The server needs {path|a file or folder}, which is not there.',
    fix: "Create it, or correct the path in the server's config and make it absolute.",
  },
  {
    cause: 'bad-arguments',
    example: 'Error: --depth expects a whole number',
    match: [
      near('<option>', 'expects|required|requires|must|invalid|missing', 12),
      /\bexpected \d+ arguments?\b|\bno (?:allowed )?(?:director(?:y|ies)|paths?|command) (?:specified|provided|given)/i,
    ],
    summary: 'The server refused its command line<< ({option})>>.',
    fix: 'Correct "args"; the server\'s --help says what it takes.',
  },
];

/**
 * An error at the start, in a server's own words, that puts a thing right beside a fault which waiting does not mend.
 * Unlike a mere subject, that is enough to stop restarting.
 */
export const STATEMENT_RULES: readonly DiagnosisRule[] = STATEMENTS.map((statement) => ({
  ...statement,
  when: ({ served }, whole) => {
    const said = whole.replace(/^\s+(?:at|File) .*/gm, '');
    return !served && IS_ERROR.test(said) && !MAY_PASS.test(said) && !PROGRAMMING_FAULT.test(said);
  },
  byWords: true,
  weak: true,
}));
