import { describe, expect, test } from 'vitest';
import { classify } from '../../src/diagnosis/classify.ts';
import { expectVerdict } from './cases.js';

const wrongType = (body) => `Unexpected content type: Some("text/plain; body: ${body}"), when send initialize request`;

describe('a lasting fault', () => {
  test.each([
    ['auth-required', '401', wrongType('401 Unauthorized')],
    ['auth-required', 'Authorization', wrongType('no Authorization header')],
    ['protocol-error', 'content type', wrongType('hello')],
    ['auth-required', 'OAuth', 'The OAuth session has expired'],
    ['command-not-found', 'bunx', "error=ENOENT: no such file or directory, posix_spawn 'bunx'"],
    ['command-not-found', 'uv', '{"level":"error","message":"no provider","code":"ENOENT","syscall":"spawn uv"}'],
    ['command-not-found', 'deno', 'setsid: failed to execute deno: No such file or directory'],
    ['command-not-found', 'deno', 'bash: deno: commande introuvable'],
    ['permission-denied', 'denied', 'error: Zugriff verweigert (os error 5)'],
    ['permission-denied', '/srv/notes', 'Error: /srv/notes is not readable'],
    ['resource-in-use', 'lock', String.raw`error: cannot remove env\notes.pyd: Datei belegt (os error 32)`],
    ['missing-env', 'NOTES_HOME', '错误：未设置 NOTES_HOME'],
    ['missing-dependency', 'Note/Store.pm', "Can't locate Note/Store.pm in @INC"],
    ['bad-path', 'notes.yaml', "Error: couldn't find notes.yaml"],
    ['bad-arguments', '--depth', 'Error: --depth expects a whole number'],
    ['package-cache-corrupt', 'bunx', "error: Cannot find package 'zod' from '/tmp/bunx-1000-notes/a.js'"],
    ['auth-required', '403', 'Error from remote server: HTTP 403: {"jsonrpc": "2.0", "id": 4'],
    [
      'runtime-version',
      'Headers',
      [
        '[info] Message from server: {"jsonrpc":"2.0","id":4,"error":{"message":"Notes: Headers is not defined"}}',
        '[info] Message from server: {"jsonrpc":"2.0","id":5,"error":{"code":-32601,"message":"Method not found"}}',
      ].join('\n'),
    ],
  ])('is %s naming %s, and permanent', (cause, fact, stderr) => {
    const diagnosis = classify({ stderr });
    expectVerdict(diagnosis, cause, fact);
    expect(diagnosis.permanent).toBe(true);
  });
});

describe('a fault that may pass', () => {
  test.each([
    ['hang', 'Failed to connect to notes\nRequest timed out'],
    ['hang', 'notes: failed to connect: timed out after 20000ms'],
    ['hang', 'failed to connect: context deadline exceeded'],
    ['hang', 'Debugger listening on ws://127.0.0.1:9229/a\nRequest timed out'],
    ['unreachable', 'Failed to connect to Sketchpad'],
    ['unreachable', wrongType('503 Service Unavailable')],
    ['unreachable', 'Fehler: [WinError 10061] Verbindung verweigert'],
    ['session-expired', 'ERROR HttpClientSseClientTransport.sendMessage - Error sending message: 404'],
    ['bad-path', 'Error: /run/notes.json not found, try again later'],
    ['missing-dependency', 'Error: download stopped, so the module is missing'],
  ])('is %s, and worth another try: %s', (cause, stderr) => {
    expect(classify({ stderr })).toMatchObject({ cause, permanent: false });
  });
});

test.each([
  'notes: node notes.js - ✗ Failed to connect',
  'Cannot start notes: failed to connect: calling "initialize": EOF',
  'Tip: set NOTES_THEME for colours',
  'Set NOTES_QUIET=1 to hide this banner',
  'Checking for missing settings... done',
  'Folder /srv/notes does not exist, creating it',
  'No API key provided, running with public notebooks',
  'NOTES_TOKEN is optional, and required only by teams',
  'Using Python 3.12 (requires Python 3.10)',
  'Running in offline mode',
  'Make sure that the editor is open',
  'Session 12 terminated by the client',
  'Usage: 3 of 50 notebooks',
  'Picked up JAVA_TOOL_OPTIONS: -XX:+HeapDumpOnOutOfMemoryError',
  'MCP error -32602: Invalid arguments for tool open_note',
])('a line that shows no cause stays unknown: %s', (stderr) => {
  expect(classify({ stderr })).toMatchObject({ cause: 'unknown', permanent: false });
});
