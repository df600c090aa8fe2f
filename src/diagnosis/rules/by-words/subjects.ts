import { phrases } from '../../phrases.ts';
import type { DiagnosisRule } from '../../rule.ts';
import { RESTART } from '../../verdict.ts';
import { ABSENT, ANY_TROUBLE, near, PROGRAMMING_FAULT, UNSET, WRONG } from './vocabulary.ts';

const PROGRAMS =
  'uvx?|np[mx]|node(?:\\. ?js)?|python3?|java|bun|deno|docker|git|gh|ffmpeg|ripgrep|rg|adb|kubectl|dotnet';
const SECRET =
  '(?<!unexpected |invalid or |max |\\d )tokens?|(?:api|access|license) ?keys?|credentials?|password|secret|jwt';

/** A client says that it cannot connect whatever the reason, so this takes something to connect to. */
const SOME_PEER = phrases()`
  connect(?:ing)? (?:to|with)(?! (?:the |new |remote )?(?:MCP|client|server|provider))
  (?<!MCP )connection(?! (?:to )?(?:new )?(?:MCP|client)| closed| string| state)
  network  |  (?<!Ext )host  |  DNS  |  upstream  |  (?:web ?)?socket`.source;

/** The narrower subjects come first, since a line that names one often names a broader one too. */
const SUBJECTS: readonly Pick<DiagnosisRule, 'cause' | 'example' | 'match' | 'summary' | 'fix'>[] = [
  {
    cause: 'docker-unavailable',
    example: 'Podman must be running first',
    match: [
      near(
        'docker|podman|colima|container (?:runtime|engine)',
        'not (?:running|available|started|accessible)|must be running|unavailable|cannot (?:connect|reach)',
        25,
      ),
    ],
    summary: 'The container engine seems not to be running.',
    fix: 'Start Docker or Podman.',
  },
  {
    cause: 'out-of-memory',
    example: 'Error: not enough memory for the index',
    match: [
      near('memory|heap|RAM', 'exhausted|exceeded|not enough|insufficient|(?:ran|out) of|allocation failed', 20),
      /cannot allocate/i,
    ],
    summary: 'The server seems to have run out of memory.',
    fix: `${RESTART} If it recurs, raise its memory limit.`,
  },
  {
    cause: 'tls-untrusted',
    example: "Error: couldn't validate the peer's certificate",
    match: [
      near(
        'certificates?|cert',
        `${WRONG}|cannot (?:verify|validate)|fail\\w+|(?:un|not )trusted|unknown|expired|rejected|error`,
      ),
      /\b(?:SSL|TLS) (?:handshake )?(?:error|exception|fail)/i,
    ],
    summary: 'The certificate<< of {peer}>> seems not to be trusted.',
    fix: 'Name your CA file in the server\'s "env": NODE_EXTRA_CA_CERTS for Node, SSL_CERT_FILE for most others.',
  },
  {
    cause: 'session-expired',
    example: 'Error: that session is stale',
    match: [near('session', 'stale|not found|evicted|is gone|timed out \\(idle', 20)],
    summary: 'The server seems to have forgotten the session.',
    fix: 'Connect again.',
  },
  {
    cause: 'auth-required',
    example: 'NOTES_API_KEY was rejected',
    match: [
      near(
        `${SECRET}|client id|redirect uri|protected resource|scopes?`,
        `${WRONG}|expired|revoked|rejected|not active|not registered`,
      ),
      phrases('i')`
        \b(?:invalid|unknown|unregistered) client\b  |  \bforbidden\b
        not (?:authori[sz]ed|have permission) to (?!read|write|open|send Apple)  |  be (?:logged|signed) in  |  AADSTS`,
    ],
    summary: 'The sign-in or the key<< ({variables})>> seems to be refused.',
    fix: "Sign in again, or put a valid key in the server's config.",
  },
  {
    cause: 'missing-env',
    example: 'Error: cannot parse NOTES_URL',
    match: [
      near(
        '<variable> [A-Z\\d ]{1,60} (?:KEY|TOKEN|SECRET|PASSWORD|USER(?:NAME)?|UR[LI]|DSN|HOST|ENDPOINT|ID|REGION|PATH|DIR|HOME)',
        ANY_TROUBLE,
        120,
      ),
      near('environment|env', ANY_TROUBLE, 120),
      /环境变量|環境変数/,
    ],
    summary: 'The server seems to lack a usable value for {variables}.',
    fix: 'Set {variables} in the server\'s "env" in the client\'s config.',
  },
  {
    cause: 'resource-in-use',
    example: 'PortAlreadyTaken(7001)',
    match: [
      near(
        'ports?|address|listen|bind|socket|profile',
        'in use|used by|taken|busy|occupied|conflicts?|already|no (?:free|available)',
      ),
      near('lock(?: ?file)?|PID file', 'held|unavailable|denied|exists|busy|cannot|contention|timed? ?out'),
      /\banother\b.{0,60}\b(?:running|using|open|locked)|only one (?:\w+ )?instance|\bis locked\b|in existing browser|cannot (?:bind|listen)/i,
    ],
    summary: 'Another process seems to hold something that the server needs.',
    fix: 'Stop the other copy, or give this one its own port or data folder.',
  },
  {
    cause: 'permission-denied',
    example: "Error: can't write to /var/notes",
    match: [
      near(
        'permissions?|privileges?|(?:read|write|disk) access',
        `${UNSET}|denied|insufficient|lacks?|no|not have|error|grant`,
        30,
      ),
      phrases('i')`
        \bnot (?:writable|readable|executable|permitted)\b  |  access denied
        cannot (?:write to|create) .{0,30}(?:<path>|dir)  |  requires elevation  |  blocked by  |  Apple events
        developer cannot be verified  |  (?:run|be) as (?:root|administrator)`,
    ],
    summary: 'The server seems to lack access to {path|something on this machine}.',
    fix: 'Give it that access, or point it at a place that it may use.',
  },
  {
    cause: 'auth-required',
    example: 'Error: no stored credentials',
    match: [
      near('O ?Auth|auth|credentials|log ?in|sign[- ]?in|(?:re-?)?authenticat\\w+|authori[sz]ation', ANY_TROUBLE, 120),
    ],
    summary: 'The server seems to need a sign-in or valid credentials.',
    fix: "Sign in as it says, or put a valid key in the server's config.",
  },
  {
    cause: 'runtime-version',
    example: 'This needs a newer version of Deno',
    match: [
      near(
        '(?:node(?:\\.? ?js)?|python|java|ruby|deno|bun)\\W{0,4}(?:version|v?\\d[\\d.]{0,10})',
        `${WRONG}|too (?:old|new)|or (?:newer|later|higher|above)|minimum|at least`,
      ),
      near('node(?:\\. ?js)?|python|java|ruby|deno|bun', '(?:newer|later|older) version|too old', 20),
      near('platform|architecture', 'unsupported|not supported|incompatible|wheels? for', 20),
    ],
    summary: 'The server seems to need another version of its runtime.',
    fix: 'Install the version that it names, and give its absolute path as "command".',
  },
  {
    cause: 'package-cache-corrupt',
    example: 'Error: the cached wheel is truncated',
    match: [near('cached?|tarball|archive|wheel', 'corrupt\\w*|damaged|truncated|(?:checksum|hash) mismatch')],
    summary: 'A cached download seems to be damaged<< ({path})>>.',
    fix: "Clear the package manager's cache, and start the server again.",
  },
  {
    cause: 'package-not-found',
    example: 'Error: image notes:9 is missing',
    // An image that is not found "locally" is about to be pulled.
    match: [
      near('image(?! \\S{1,300} locally)|registry|Py ?PI|release', `${ABSENT}|not in|cannot pull`, 80),
      /\b(?:unpublished|yanked)\b/i,
    ],
    summary: 'The package or image<< {package}>> seems not to exist.',
    fix: 'Correct its name and version.',
  },
  {
    cause: 'command-not-found',
    example: 'Error: unable to locate ffmpeg',
    match: [
      near(
        '(?<!(?:executing|running) )command|executable|binary|program|interpreter|CLI|(?:in|on) (?:your |the |system )?\\$?PATH',
        `${ABSENT}|not installed|not available`,
      ),
      near(`(?:${PROGRAMS})(?! (?:module|package|librar|v?\\d))`, `${ABSENT}|not installed|is required`, 15),
    ],
    summary: 'A program that the launch needs seems not to be there.',
    fix: 'Install it, or put its folder in PATH in the server\'s "env".',
  },
  {
    cause: 'missing-dependency',
    example: 'Error: the ODBC driver could not be loaded',
    match: [
      near(
        'modules?|packages?|librar(?:y|ies)|dependenc(?:y|ies)|bindings?|driver|browser',
        `${ABSENT}|cannot (?:be )?(?:load|resolve|build)\\w*|not available|(?:is|are) required|incompatible`,
      ),
      /\bnot installed\b|\bplease install\b|cannot import\b|\bdlopen\(/i,
    ],
    summary: 'Something that the server depends on seems not to be installed.',
    fix: 'Install what it names, for the runtime that runs the server.',
  },
  {
    cause: 'protocol-error',
    example: 'Error: could not decode the response',
    match: [
      near(
        'tools?',
        `(?:${WRONG}) (?:\\w+ ){0,2}schemas?|schema (?:is invalid|validation)|(?:any|one|all) Of|\\$ref`,
        100,
      ),
      near(
        '(?:input|output|JSON) ?schema|function name|(?:initialize|tools.list) (?:result|response)',
        `${WRONG}|${ABSENT}|cannot|did not`,
      ),
      phrases('i')`
        cannot resolve reference  |  (?:no|undefined) schema  |  Unsupported Media Type  |  Method Not Allowed
        Not Acceptable  |  Invalid Host header  |  missing session id  |  "<!DOCTYPE`,
      near('response|JSON-?RPC', '(?:cannot|error) (?:decod|pars|deseriali[sz]|unmarshal)\\w+|malformed', 15),
      near('JSON-?RPC|protocol|transport|content-type|capabilit(?:y|ies)', `${WRONG}|not support|expected`, 25),
    ],
    summary: 'Client and server seem not to understand each other.',
    fix: 'Check the URL and the transport, and probe the server to check its tools.',
  },
  {
    cause: 'bad-path',
    example: 'Error: notes.toml could not be read',
    match: [
      near(
        'director(?:y|ies)|dir|folder|path|file|drive|root|\\w{1,40}\\.(?:json|ya?ml|toml|txt|db)',
        `${ABSENT}|${WRONG}|not a|must (?:exist|be absolute)|cannot (?:be )?(?:open|read|access)(?:ed)?`,
      ),
    ],
    summary: 'The server seems not to find {path|a file or folder}.',
    fix: "Create it, or correct the path in the server's config and make it absolute.",
  },
  {
    cause: 'bad-arguments',
    example: 'Error: expected 2 positionals',
    match: [
      near(
        '(?<!<variable> invalid |with )(?:arguments?|args)(?! for tool|: \\[)|positionals?|subcommand|command[- ]line|<option>',
        ANY_TROUBLE,
        60,
      ),
      near('director(?:y|ies)|paths?', UNSET, 25),
    ],
    summary: 'The server seems to object to its command line.',
    fix: 'Correct "args"; the server\'s --help says what it takes.',
  },
  {
    cause: 'missing-env',
    example: 'Error: workspaceUrl is required',
    match: [
      near(
        `${SECRET}|connection string|(?<!<)url|region|config(?:uration)?|settings?|env(?:ironment)? var\\w*`,
        UNSET,
        30,
      ),
    ],
    summary: 'The server seems to lack a key or a setting.',
    fix: 'Set what it names in the server\'s "env" in the client\'s config.',
  },
  {
    cause: 'unreachable',
    example: 'Make sure that the editor is open',
    match: [
      near(SOME_PEER, `${ABSENT}|cannot|error|exception|failed|failure|refused|lost|timed? ?out`, 12),
      /\bconnection to .{1,100} (?:failed|was closed|lost)/i,
      phrases('i')`
        \b(?:unreachable|offline|not (?:reachable|accessible at|(?:currently )?running)|cannot reach|is down|overloaded|quota exceeded)\b
        net::  |  Read Timeout  |  peer closed  |  reconnection attempts  |  after \d+ retries`,
      near('<url>|endpoint|service|backend', 'not available|unavailable|no working', 20),
      /\b(?:make sure|ensure|check that)\b.{0,80}\b(?:is|are) (?:running|open|started)/i,
    ],
    summary: 'The server seems unable to reach {peer|something that it needs}.',
    fix: 'Check that it is running and that the network is up, then try again.',
  },
  {
    cause: 'hang',
    example: 'The server did not start within a minute',
    match: [
      near(
        'request|call|response|tool|server|handshake|startup',
        'timed out|timeout (?:after|exceeded|waiting)|(?:can)?not (?:respond\\w*|start within)',
      ),
      /deadline (?:exceeded|has elapsed)/i,
    ],
    summary: 'The server seems to be alive and not to answer in time.',
    fix: `${RESTART} If it recurs, look at what it was doing last.`,
  },
];

/**
 * A complaint in a server's own words, known only by its subject. That is enough to point the user somewhere, and not
 * enough to stop restarting.
 */
export const SUBJECT_RULES: readonly DiagnosisRule[] = SUBJECTS.map((subject) => ({
  ...subject,
  when: (_log, whole) => !PROGRAMMING_FAULT.test(whole),
  byWords: true,
  transient: true,
}));
