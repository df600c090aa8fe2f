import { expect, test } from 'vitest';
import { Redactor } from '../../src/core/redaction/redactor.ts';
import { redactedDiff } from '../../src/files/diff.ts';

const diff = (before, after, secrets) => redactedDiff('/f', before, after, new Redactor(secrets));

test('shows a unified diff, and nothing for no change', () => {
  expect(diff('a\r\nb\r\n', 'a\r\nc\r\n')).toBe('--- /f\n+++ /f\n@@ -1,2 +1,2 @@\n a\n-b\n+c');
  expect(diff(undefined, 'a\n')).toBe('--- /dev/null\n+++ /f\n@@ -0,0 +1,1 @@\n+a');
  expect(diff('a', 'a')).toBe('');
});

test('masks secrets by value, by name, and by a flag on the line above the first one shown', () => {
  const before = '"--token",\n"FAKE-flagged",\n"X": "FAKE-known",\n"API_KEY": "FAKE-named",\nold\n';
  const shown = diff(before, before.replace('old', 'new'), ['FAKE-known']);
  expect(shown).not.toContain('FAKE');
  expect(shown.match(/\[redacted\]/g)).toHaveLength(3);
});

test.each([
  ['"PASSWORD": "\\u00e9FAKE\\/FAKE", "next": 1', '"PASSWORD": "[redacted]", "next": 1'],
  ['"PASSWORD": "FAKE\\"FAKE\\\\", "next": 1', '"PASSWORD": "[redacted]", "next": 1'],
  ['"X": "FAKE-kn\\u00f6wn"', '"X": "[redacted]"'],
  ["PASSWORD: 'FAKE''s FAKE' # why", "PASSWORD: '[redacted]' # why"],
  ['API_KEY: FAKE-1\n  FAKE\nnext: 1', '\n   [redacted]\n next: 1'],
  ['API_KEY: >-\n  FAKE\n\n  1\n  2\n  FAKE: 3\nnext: 1', '\n   [redacted]\n next: 1'],
  ['- token: # why\n    FAKE\n  next: 1', '\n     [redacted]\n   next: 1'],
  ['"token":\n  "FAKE"', '"token":\n   [redacted]'],
  ['env.API_KEY = """\nFAKE\nFAKE"""\nnext = 1', '\n [redacted]\n next = 1'],
  ['// "args": ["FAKEq7m2x9c4v8b1", "-pFAKE-pass"]', '["[redacted]", "-p[redacted]"]'],
  ['// "ODD": "FAKE words", "LEVEL": "debug"', '"ODD": "[redacted]", "LEVEL": "debug"'],
  ['#   ODD: FAKE-words', 'ODD: [redacted]'],
  ['auth:\n  kind: basic', 'auth:\n   kind: basic'],
  ['"name": "caf\\u00e9"', '"name": "caf\\u00e9"'],
])('shows %j without any part of a secret', (text, expected) => {
  const shown = diff(`${text}\nold\n`, `${text}\nnew\n`, ['FAKE-knöwn']);
  expect(shown).toContain(expected);
  expect(shown).not.toContain('FAKE');
});

test('shows just the changed part of a minified file', () => {
  const filler = Array.from({ length: 20_000 }, (_, n) => `"token":"FAKE-${n}-abcdef"`).join();
  const shown = diff(`{${filler},"command":"old",${filler}}`, `{${filler},"command":"new",${filler}}`);
  expect(shown).toMatch(/^-….*"command":"old".*…$[\s\S]*^\+….*"command":"new".*…$/m);
  expect(shown).not.toMatch(/abcdef|FAKE/);
  expect(shown.length).toBeLessThan(2500);
});
