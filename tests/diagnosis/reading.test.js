import { describe, expect, test } from 'vitest';
import { classify } from '../../src/diagnosis/classify.ts';
import { expectVerdict } from './cases.js';

const lines = (...all) => all.join('\n');
const CLIENT_STACK = ['    at <computed>.<computed> [as onclose] (/app/bridge.js:1:9) {', '  code: -32000', '}'];

describe("the server's words are found inside a client's", () => {
  test.each([
    [
      'a verdict on the same line',
      'missing-dependency',
      'yaml',
      "No module named 'yaml' MCP error -32000: Connection closed",
    ],
    [
      "the client's own stack",
      'missing-dependency',
      'notes',
      lines(
        '[ERROR]',
        ' [Plugin(notes)] stderr: python: No module named notes',
        'x [McpError]: MCP error -32000: Connection closed',
        ...CLIENT_STACK,
      ),
    ],
    [
      'a prefix that only the stack reveals',
      'crash',
      'Error: queue is full',
      lines('child says: Error: queue is full', 'child says:     at push (/srv/queue.js:4:9)'),
    ],
    [
      'an escaped string',
      'permission-denied',
      '/srv/notes',
      String.raw`Exit { stderr: "making /srv if it does not exist\nsh: 4: /srv/notes: Permission denied\n", at: 1 }`,
    ],
    [
      'stdout that could not be parsed',
      'bad-arguments',
      '--fast',
      lines(
        String.raw`[warning] Failed to parse message: "unknown option --fast\n"`,
        '[info] Process exited with code 2',
      ),
    ],
    [
      'a warning sign',
      'unreachable',
      ':7001',
      '⚠ MCP client for notes failed to start: error sending request for url (http://localhost:7001/mcp)',
    ],
    [
      'a failure logged as a warning',
      'command-not-found',
      'deno',
      lines('[warning] Start failed: spawn deno ENOENT', 'connected: false, status: error'),
    ],
    [
      'an echo of the command',
      'hang',
      'timed out',
      'MCP client for notes failed to start: args ["--fast"]: request timed out',
    ],
    ['a long run of wrappers', 'package-not-found', 'E404', `${'step failed: '.repeat(30)}code E404`],
    [
      "a build's output",
      'missing-dependency',
      'fastindex',
      lines('× Failed to build `fastindex==1.0`', 'usage: setup.py cmd', "error: invalid command 'wheel'"),
    ],
  ])('%s', (_wrapping, cause, fact, stderr) => expectVerdict(classify({ stderr }), cause, fact));
});

describe('a complaint that no rule knows', () => {
  test.each([
    'Authentication: not required',
    'Environment: production, LOG_LEVEL=error',
    'Verifying the certificate chain',
    'Port 7001 will be used',
    'Error: the model API answered INVALID_ARGUMENT',
    'warn: failed to read .env: ENOENT\nLoading notes',
    'Error: max tokens must be positive',
    'Error: user not found at https://example.com/oauth/lock',
    'Error: Failed to connect to MCP server notes',
  ])('stays unknown where it names no cause: %s', (stderr) => {
    expect(classify({ stderr, phase: 'startup', exitCode: 1 }).cause).toBe('unknown');
  });

  test('does not explain away the death of a server that was serving', () => {
    expect(classify({ stderr: 'Error: notes.toml could not be read', phase: 'running', exitCode: 1 }).cause).toBe(
      'crash',
    );
  });
});

test('"blocked by" is no lock', () => {
  expect(classify({ stderr: 'Error: blocked by policy' }).cause).toBe('permission-denied');
});

test("Windows' exit code for a missing DLL is known", () => {
  expectVerdict(classify({ exitCode: 3221225781 }), 'missing-dependency', 'DLL');
});
