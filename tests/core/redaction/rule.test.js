import { describe, expect, test } from 'vitest';
import { resolveLaunch } from '../../../src/config/resolve.ts';
import { readMarks, redactorFor } from '../../../src/config/secrets-redactor.ts';
import { parseDefinition } from '../../../src/core/definition.ts';
import { Redactor, secretsIn } from '../../../src/core/redaction/redactor.ts';
import { extractSecrets } from '../../../src/inventory/secrets.ts';
import { StderrForwarder } from '../../../src/relay/host/stderr.ts';
import { BARE, keyMaker, leaks, TELLING } from '../../e2e/secrets/positions.js';
import { sandbox } from '../../support/sandbox.js';

const whole = ({ url, ...rest }) =>
  url !== undefined || rest.headers
    ? { ...rest, url: `https://mcp.example.test${url ?? ''}` }
    : { command: 'x', ...rest };

function knowing(definition) {
  const redactor = new Redactor();
  redactor.learnFrom(definition);
  return redactor;
}

function expectHidden(definition, secret) {
  const redactor = knowing(definition);
  const { entry, secrets } = extractSecrets('s', definition, {});
  for (const shown of [JSON.stringify([redactor.data(definition), entry]), redactor.text(`saw ${secret} here`)]) {
    expect(leaks(shown, secret), `${secret} in ${shown}`).toBe(false);
  }
  const filled = JSON.stringify(entry).replace(/\$\{secret:(\w+)\}/g, (_, name) =>
    JSON.stringify(secrets[name]).slice(1, -1),
  );
  expect(JSON.parse(filled)).toEqual(definition);
}

describe('a secret is hidden, and moved without changing what runs', () => {
  test.each(Object.entries({ ...TELLING, ...BARE }))('a key: %s', (name, place) => {
    for (const make of Object.values(keyMaker(name).forms)) {
      for (const secret of Array.from({ length: 10 }, make)) expectHidden(whole(place(secret)), secret);
    }
  });

  test.each(Object.entries(TELLING))('a password: %s', (_name, place) => {
    for (const secret of ['Winter2031', 'hunter22', 'tr0ub4dor!x', 'plum-canoe-drift']) {
      expectHidden(whole(place(secret)), secret);
    }
  });

  test.each([
    [{ env: { WALLET_MNEMONIC: 'river candle stone' } }, 'river candle stone'],
    [{ env: { ANYTHING: 'river candle stone' } }, 'river candle stone'],
    [{ env: { PGPASSWORD: 'sunshine' } }, 'sunshine'],
    [{ env: { CARD_PIN: '482913' } }, '482913'],
    [{ env: { BLOB: '/K7MDENGbPxRfi/CYq9x+Tz2LwA8vB3nQe5' } }, '/K7MDENGbPxRfi/CYq9x+Tz2LwA8vB3nQe5'],
    [{ args: ['wJalrXUtnFEMI/K7MDENG/bPxRfiCYzq4Lm9Xk2T=='] }, 'wJalrXUtnFEMI/K7MDENG/bPxRfiCYzq4Lm9Xk2T=='],
    [{ args: ['Winter2031!'] }, 'Winter2031!'],
    [{ args: ['postgres://app:p#ss?w0rd@db/x'] }, 'p#ss?w0rd'],
    [{ command: 'serve --token hunter22' }, 'hunter22'],
    [{ headers: { Authorization: `Basic ${btoa('app:hunter22')}` } }, 'hunter22'],
  ])('%j', (definition, secret) => expectHidden(whole(definition), secret));
});

test('a short or common secret is masked beside its label, and nowhere else', () => {
  const definition = {
    command: 'x',
    args: ['server-postgres', 'postgres://postgres:postgres@db/postgres', '-pa1', 'a1'],
    env: { ODD: 'x9!' },
  };
  const redactor = knowing(definition);
  expect(redactor.data(definition)).toMatchObject({
    args: ['server-postgres', 'postgres://postgres:[redacted]@db/postgres', '-p[redacted]', 'a1'],
    env: { ODD: '[redacted]' },
  });
  expect(redactor.text('"ODD": "x9!", postgres is up')).toBe('"ODD": "[redacted]", postgres is up');
  expect(extractSecrets('s', definition, {}).entry.args[1]).toBe('postgres://postgres:${secret:SECRET}@db/postgres');
});

test.each([
  {
    args: [
      '-y',
      '@modelcontextprotocol/server-filesystem@2025.8.21',
      '/tmp/mm-Ab3xYz9Qk2Lp/a b',
      'C:\\Users\\Sam2031x\\w',
    ],
  },
  {
    args: [
      'run',
      '-i',
      '--rm',
      '-p',
      '8080:80',
      '-u',
      '1000:1000',
      '-e',
      'GITHUB_TOKEN',
      'ghcr.io/github/github-mcp-server',
    ],
  },
  { args: [`mcp/fetch@sha256:${'0a1b2c3d'.repeat(8)}`, `git+https://github.com/a/b@${'9f8e7d6c5b'.repeat(4)}`] },
  { args: ['-u', 'server.py', '-p', 'analytics', '-port=80', '-profile', 'dev', '-p5432', '--no-auth', 'stdio'] },
  { args: ['awslabs.aws-documentation-mcp-server@latest', '--viewport-size=1280,720', '--key-file', 'keys/id.pem'] },
  {
    args: [
      '--header',
      'Authorization:${AUTH}',
      'postgresql://localhost:5432/shop?sslmode=require',
      '--token',
      '<token>',
    ],
  },
  { env: { LOG_LEVEL: 'debug', PORT: '5432', ODD: 'true', TEAM: 'analytics', WAIT: '30s', ID: '1234567890123456789' } },
  { env: { AWS_REGION: 'us-east-1', MODEL: 'anthropic/claude-3.5-sonnet', DB: 'shop_v2', PEER: 'db.example.com' } },
  { env: { GOOGLE_APPLICATION_CREDENTIALS: '/etc/gcp/key.json', AUTH_URL: 'https://id.example.com/oauth/authorize' } },
  {
    env: {
      API_KEY: 'YOUR_API_KEY_HERE',
      TOKEN: '${env:TOKEN}',
      DATA: '${HOME}/data',
      NODE_OPTIONS: '--max-old-space-size=4096',
    },
  },
  {
    url: 'https://api.githubcopilot.com/mcp/x/repos/readonly?toolsets=issues,pull_requests',
    headers: { Accept: 'application/json' },
  },
])('an entry stays readable: %j', (definition) => {
  expect(secretsIn(definition)).toEqual([]);
  expect(knowing(definition).data(definition)).toEqual(definition);
});

test("the inherited environment gives up its secrets, and none of the system's words", () => {
  const ordinary = {
    USER: 'samantha',
    PWD: '/home/samantha/src/shop-frontend',
    SESSION: 'ubuntu',
    TERM: 'xterm-256color',
    EDITOR: 'code --wait',
    GITHUB_SHA: '9f8e7d6c5b'.repeat(4),
    TMPDIR: '/var/folders/zx/k2j4h5g6f7d8s9a0q1w2e3r40000gn/T/',
    SSH_AUTH_SOCK: '/tmp/ssh-Xk29fjQ81zP/agent.1',
    XDG_CURRENT_DESKTOP: 'ubuntu:GNOME',
    npm_lifecycle_event: 'start-server',
    WHATEVER: 'shop-frontend',
  };
  const secret = { DB_PW: 'plum-canoe-drift', ACME: 'q7m2x9c4v8b1n6z3k5j0' };
  const env = { ...ordinary, ...secret };
  const redactor = redactorFor({ stateDir: sandbox().stateDir, env });
  redactor.learnFrom({ env: { ...env, OWN: 'added-by-the-entry' } });
  const text = Object.values(ordinary).join(' ');
  expect(redactor.text(text)).toBe(text);
  expect(redactor.data([...Object.values(secret), 'added-by-the-entry'])).toEqual(Array(3).fill('[redacted]'));
});

test("a client's settings, a project's .env and a plugin's options give up their secrets", () => {
  const redactor = knowing({
    clientEnv: { DB_PW: 'plum-canoe-1' },
    projectEnv: { SHOP_TOKEN: 'plum-canoe-2', BRAND: 'shop-frontend' },
    plugin: { env: { ODD: 'plum-canoe-3' }, placeholders: { 'user_config.odd': ['plum-canoe-4'], unset: null } },
  });
  expect(redactor.text('plum-canoe-1 plum-canoe-2 plum-canoe-3 plum-canoe-4 shop-frontend')).toBe(
    `${'[redacted] '.repeat(4)}shop-frontend`,
  );
});

test("a value that is also a server's name leaves that name alone", () => {
  const redactor = knowing({ name: 'acme-shop', env: { ODD: 'acme-shop' } });
  expect(redactor.data({ name: 'acme-shop', ODD: 'acme-shop' })).toEqual({ name: 'acme-shop', ODD: '[redacted]' });
});

test('the user marks a value either way, and a redactor follows the config and secrets.json as they change', async () => {
  const box = sandbox();
  const entry = {
    command: 'x',
    args: ['--room', 'kitchen', 'q7m2x9c4v8b1n6z3k5j0'],
    env: { PROJECT_KEY: 'SHOP-2031', ODD: 'lantern' },
  };
  const redactor = redactorFor(box.context, [entry]);
  const shown = async () => JSON.stringify(await redactor.data(entry)).match(/kitchen|q7m2|SHOP|lantern/g);
  expect(await shown()).toEqual(['kitchen', 'lantern']);
  box.configure({ redact: { secret: ['--room'], plain: ['project_key', 'q7m2x9c4v8b1n6z3k5j0', 'ODD'] } });
  expect(await shown()).toEqual(['q7m2', 'SHOP', 'lantern']);
  box.write('.mcp-manager/secrets.json', { version: 1, secrets: { MINE: 'lantern' } });
  expect(await shown()).toEqual(['q7m2', 'SHOP']);

  const moved = extractSecrets('s', entry, {}, readMarks(box.stateDir));
  expect(moved.secrets).toEqual({ S_ROOM: 'kitchen', S_ODD: 'lantern' });
  box.write('.mcp-manager/secrets.json', { version: 1, secrets: moved.secrets });
  expect(resolveLaunch(parseDefinition(moved.entry), { ...box.context, env: {} })).toMatchObject(entry);
});

test('a slip in secrets.json uncovers nothing', () => {
  const box = sandbox();
  box.write(
    '.mcp-manager/secrets.json',
    '\ufeff{"secrets": {"NAME_ONE": "plum\\u002dcanoe"\r\n"NAME_TWO": "lantern\n}',
  );
  expect(redactorFor(box.context).text('NAME_ONE plum-canoe lantern')).toBe('NAME_ONE [redacted] [redacted]');
});

test('only the latest short-lived values are kept', () => {
  const redactor = new Redactor();
  for (let count = 0; count < 1000; count++) redactor.learnRecent(`cookie-${count}-end`);
  expect(redactor.text('cookie-0-end cookie-744-end cookie-999-end')).toBe('cookie-0-end [redacted] [redacted]');
});

describe("on the client's stderr", () => {
  function forwarded(...chunks) {
    let passedOn = '';
    const redactor = knowing({ env: { OAUTH_APP: 'q7m2x9c4v8b1n6z3k5j0', API_KEY: 'plum-canoe-drift' } });
    const forwarder = new StderrForwarder(redactor, (text) => {
      passedOn += text;
    });
    for (const chunk of chunks) forwarder.push(Buffer.from(chunk));
    return passedOn;
  }

  test.each([
    ['https://id.example.test/o?response_type=code&client_id=q7m2x9c4v8b1n6z3k5j0&session=a1b2c3&state=x\n'],
    ['Please authorize this client by visiting:\n', 'https://example.test/go?token=a1b2c3d4\n'],
    ['\u001b[4mhttps://example.test/cli/login?key=a1b2c3d4\u001b[0m\n'],
  ])('a sign-in link stays whole: %s', (...chunks) => {
    expect(forwarded(...chunks)).toBe(chunks.join(''));
  });

  test.each([
    ['GET https://example.test/mcp?token=a1b2c3d4\n', 'a1b2c3d4'],
    ['Error: 401 from https://example.test/login?token=a1b2c3d4\n', 'a1b2c3d4'],
    ['Open https://example.test/login?k=plum-canoe-drift\n', 'plum'],
    ['Open https://sam:a1b2c3d4@example.test/login\n', 'a1b2c3d4'],
    ['POST https://example.test/token?redirect_uri=x&client_secret=a1b2c3d4\n', 'a1b2c3d4'],
  ])('any other secret in a link is masked: %s', (line, secret) => {
    expect(forwarded(line)).not.toContain(secret);
  });
});

test("the versions of Python packages are no secrets, whatever the packages' names", () => {
  const pins = "demo==1.0,google-auth==2.40.1,secretstorage==3.3.3;sys_platform=='linux',tiktoken==0.9.0.post1";
  for (const args of [[`--with=${pins}`], ['--with', 'tiktoken==0.9.0']]) {
    const definition = { command: 'uvx', args: [...args, 'demo@1.0'] };
    expect(extractSecrets('s', definition, {}).entry).toEqual(definition);
    expect(knowing(definition).text(JSON.stringify(definition))).toBe(JSON.stringify(definition));
  }
  expectHidden({ command: 'x', args: ['--with=demo==1.0,token=hunter22'] }, 'hunter22');
});
