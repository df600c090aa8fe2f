import { CAUSES, type Failure, forPeople } from '../../src/core/diagnosis.ts';
import { classify } from '../../src/diagnosis/classify.ts';
import { code, plain, table } from './markdown.ts';

/** A line of stderr from a failed start, or words for a failure that prints nothing telling. */
const EXAMPLES: Record<(typeof CAUSES)[number], string | [sign: string, failure: Failure]> = {
  'command-not-found': 'sh: 1: uvx: not found',
  'windows-spawn': 'Error: spawn npx.cmd EINVAL',
  'permission-denied': "EACCES: permission denied, open '/srv/notes.db'",
  'bad-path': "python3: can't open file '/srv/main.py': [Errno 2] No such file or directory",
  'bad-arguments': 'the input device is not a TTY',
  'missing-dependency': "ModuleNotFoundError: No module named 'yaml'",
  'package-not-found': "npm error 404 'notes-mpc@*' is not in this registry.",
  'package-cache-corrupt': 'npm error code EINTEGRITY',
  'runtime-version': 'error: No interpreter found for Python >=3.12',
  'missing-env': 'Error: NOTES_KEY is required',
  'stdout-pollution': 'Error in MCP: JSON Parse error: Unexpected identifier "Ready"',
  'resource-in-use': 'Error: listen EADDRINUSE: address already in use :::3000',
  'docker-unavailable': 'Cannot connect to the Docker daemon',
  'auth-required': 'Error: invalid_grant',
  'session-expired': 'Error: HTTP 404: Unknown or expired MCP session',
  unreachable: 'Error: getaddrinfo ENOTFOUND api.example.com',
  'tls-untrusted': 'Error: self-signed certificate in certificate chain',
  'slow-start': [
    'It is still downloading when the time is up.',
    { phase: 'startup', hang: true, command: 'npx', args: ['-y', 'notes'], firstRun: true },
  ],
  hang: ['It runs and does not answer.', { phase: 'running', hang: true }],
  'out-of-memory': 'FATAL ERROR: JavaScript heap out of memory',
  crash: ['It exits while serving.', { phase: 'running', exitCode: 1, stderr: 'TypeError: page is undefined' }],
  'protocol-error': 'Error: Missing Content-Length header',
};

function rowOf(cause: (typeof CAUSES)[number]): string[] {
  const example = EXAMPLES[cause];
  const [sign, failure]: [string, Failure] =
    typeof example === 'string' ? [code(example), { phase: 'startup', exitCode: 1, stderr: example }] : example;
  const diagnosis = classify({ platform: 'linux', ...failure });
  if (diagnosis.cause !== cause) throw new Error(`The example of ${cause} is diagnosed as ${diagnosis.cause}.`);
  return [code(cause), sign, plain(forPeople(diagnosis.fix))];
}

/** The rest of the page is written by hand, so only its table of causes is replaced. */
export const renderCausesPage = (present: string): string =>
  present.replace(/^\| Cause \|.*(?:\n\|.*)*/m, () =>
    table(['Cause', 'Example', 'The fix that it gets'], CAUSES.map(rowOf)),
  );
