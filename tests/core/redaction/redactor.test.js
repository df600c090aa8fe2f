import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Redactor, secretsIn } from '../../../src/core/redaction/redactor.ts';
import { StderrForwarder } from '../../../src/relay/host/stderr.ts';
import { OutputTail } from '../../../supervisor/process/output-tail.ts';
import { chunked } from '../../support/chunks.js';

const SEEDED = { seed: 20261231, numRuns: 300 };
const secrets = fc.stringMatching(/^Z[A-Za-z0-9+/=_.!#é-]{11,40}$/);
const filler = fc.stringMatching(/^[a-y ]{0,30}$/);

test.each([
  ['postgres://app:s3cr@t!@db:5432/x', 'postgres://app:[redacted]@db:5432/x'],
  ['GET /sse?api_key=abc123&page=2', 'GET /sse?api_key=[redacted]&page=2'],
  ['Authorization: Bearer abc.def-123', 'Authorization: Bearer [redacted]'],
  ['{"clientSecret": "two words", "port": 1}', '{"clientSecret": "[redacted]", "port": 1}'],
  ['{\\"password\\":\\"pw\\"}', '{\\"password\\":\\"[redacted]\\"}'],
  ['token=\u001b[33mabc123xyz\u001b[0m', 'token=[redacted]'],
  [`\u001b[32mghp_${'a1'.repeat(18)}\u001b[0m`, '[redacted]'],
  ['DB_PASSWORD=letmein next', 'DB_PASSWORD=[redacted] next'],
  ['serve --token a1b2c3 --port 80', 'serve --token [redacted] --port 80'],
  [`using ghp_${'a1'.repeat(18)}.`, 'using [redacted].'],
  ['-----BEGIN RSA PRIVATE KEY-----\nAAAA\n-----END RSA PRIVATE KEY-----\nrest', '[redacted]\nrest'],
])('by pattern: %s', (text, expected) => {
  expect(new Redactor().text(text)).toBe(expected);
  expect(new Redactor().text(expected)).toBe(expected);
});

test.each([
  'Error: SEARCH_API_KEY environment variable is required',
  'launch.sh: 2: VAULT_SESSION: parameter not set',
  'invalid token: expired',
  'Unrecognized key: "lazzy"',
  'Unrecognized keys: "lazzy", "denny"',
  'Authorization: Bearer ${TOKEN}',
  'TOKEN=${secret:GITHUB_TOKEN} KEY={env:KEY}',
  'max_tokens=4096 TOKEN_FILE=/run/token',
  'Bearer authentication failed at https://example.com:8443/a@b',
])('what explains a failure stays: %s', (text) => {
  expect(new Redactor().text(text)).toBe(text);
});

test('a secret is learned from wherever a definition may hold it', () => {
  const property = fc.property(secrets, (secret) => {
    const inUrl = encodeURIComponent(secret);
    for (const source of [
      { env: { MY_API_KEY: secret } },
      { env: { DATABASE: `mysql://root:${inUrl}@db/x` } },
      { headers: { Authorization: `Bearer ${secret}` } },
      { args: ['--password', secret] },
      { args: [`--access-token=${secret}`] },
      { url: `https://example.com/mcp?token=${inUrl}` },
    ]) {
      expect(new Redactor(secretsIn(source)).text(`saw ${secret} and ${inUrl}`)).toBe('saw [redacted] and [redacted]');
    }
  });
  fc.assert(property, SEEDED);
});

test('a known secret is masked in its encodings, wherever it starts', () => {
  const property = fc.property(secrets, filler, filler, (secret, before, after) => {
    const redactor = new Redactor([secret]);
    for (const encoding of ['base64', 'base64url', 'hex']) {
      const masked = redactor.text(Buffer.from(before + secret + after).toString(encoding));
      const lengthWithout = Buffer.from(before + after).toString(encoding).length;
      expect(masked).toContain('[redacted]');
      expect(masked.replace('[redacted]', '').length).toBeLessThanOrEqual(lengthWithout + 4);
    }
  });
  fc.assert(property, SEEDED);
});

test('a secret split between chunks of stderr is masked', () => {
  const cuts = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 });
  const property = fc.property(secrets, filler, cuts, (secret, text, sizes) => {
    let passedOn = '';
    const forwarder = new StderrForwarder(new Redactor([secret]), (output) => {
      passedOn += output;
    });
    for (const chunk of chunked(`${text}${secret}\n${secret}${text}`, sizes)) forwarder.push(chunk);
    forwarder.flush();
    expect(passedOn).toBe(`${text}[redacted]\n[redacted]${text}`);
  });
  fc.assert(property, SEEDED);
});

test('the bounded buffer never starts in the middle of a secret', () => {
  const secret = 'Zq'.repeat(20);
  for (let padding = 65_490; padding < 65_540; padding++) {
    const tail = new OutputTail();
    tail.push(Buffer.from(`${secret} ${'x'.repeat(padding)}`));
    expect(new Redactor([secret]).text(tail.text())).not.toMatch(/[Zq]/);
  }
});

test('data is masked by key and by flag, and keeps its shape', () => {
  const data = {
    args: ['--key', 'k', '--name', 'n'],
    env: { TOKEN: 't', REF_TOKEN: '${env:X}' },
    tokens: 5,
    nothing: null,
  };
  expect(new Redactor().data(data)).toEqual({
    ...data,
    args: ['--key', '[redacted]', '--name', 'n'],
    env: { ...data.env, TOKEN: '[redacted]' },
  });
});

test('a URL under a telling name gives up its password, and not the text before it', () => {
  const args = ['--dsn=postgres://ann:hunter22@db/app'];
  expect(secretsIn({ args })).toEqual(['hunter22']);
  expect(new Redactor().text(args[0])).toBe('--dsn=postgres://ann:[redacted]@db/app');
});
