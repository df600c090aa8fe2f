import { randomStream } from '../chaos/random.js';

const LOWER = 'abcdefghijklmnopqrstuvwxyz';
const DIGITS = '0123456789';
const BASE62 = LOWER + LOWER.toUpperCase() + DIGITS;

/** Random keys in the forms that providers issue, none with a prefix that we know. */
export function keyMaker(seed) {
  const { pick } = randomStream(seed, 'keys');
  const of = (alphabet, length) => Array.from({ length }, () => pick(alphabet)).join('');
  const hex = (length) => of(`abcdef${DIGITS}`, length);
  const forms = {
    hex: () => hex(32),
    uuid: () => [8, 4, 4, 4, 12].map(hex).join('-'),
    base62: () => of(BASE62, 24),
    base64url: () => of(BASE62, 1) + of(`${BASE62}-_`, 42),
    lower: () => of(LOWER + DIGITS, 32),
    prefixed: () => `${of(LOWER, 3)}_${of(BASE62, 28)}`,
  };
  return { forms, of, any: () => pick(Object.values(forms))(), password: () => `Wi${of(LOWER, 6)}${of(DIGITS, 2)}` };
}

/** Where its position alone must give a secret away, whatever it looks like. */
export const TELLING = {
  'telling variable': (s) => ({ env: { DB_PW: s } }),
  'list of keys': (s) => ({ env: { API_KEYS: `first-of-two,${s}` } }),
  'unknown variable': (s) => ({ env: { ACME_API: s } }),
  'URL in a variable': (s) => ({ env: { STORE: `mysql://root:${s}@db.example.test/x` } }),
  'connection string in a variable': (s) => ({ env: { SQL: `Server=db;User Id=sa;Password=${s};` } }),
  'JSON in a variable': (s) => ({ env: { EXTRA_HEADERS: `{"X-Thing": "${s}"}` } }),
  'after a flag': (s) => ({ args: ['--db-pass', s] }),
  'joined to a flag': (s) => ({ args: [`--api-key=${s}`] }),
  'joined to -p': (s) => ({ args: [`-p${s}`] }),
  'after -u and -p': (s) => ({ args: ['-u', 'root', '-p', s] }),
  'user:password': (s) => ({ args: ['-u', `app:${s}`] }),
  'login at a host': (s) => ({ args: [`app:${s}@tcp(db:3306)/shop`] }),
  'connection string': (s) => ({ args: [`Server=db;Pwd=${s};`] }),
  'libpq string': (s) => ({ args: [`host=db password=${s} dbname=shop`] }),
  'JDBC URL': (s) => ({ args: [`jdbc:sqlserver://db:1433;user=sa;password=${s}`] }),
  'docker variable': (s) => ({ args: ['-e', `ACME_THING=${s}`] }),
  'header argument': (s) => ({ args: ['--header', `X-Team-Thing: ${s}`] }),
  'shell line': (s) => ({ args: ['-c', `export ACME='${s}' && serve --quiet`] }),
  'JSON argument': (s) => ({ args: ['--config', `{"db":{"password":"${s}"}}`] }),
  'Java property': (s) => ({ args: [`-Ddb.password=${s}`] }),
  header: (s) => ({ headers: { 'X-Team-Thing': s } }),
  bearer: (s) => ({ headers: { Authorization: `Bearer ${s}` } }),
  cookie: (s) => ({ headers: { Cookie: `theme=dark; sid=${s}` } }),
  'URL parameter': (s) => ({ url: `?key=${s}&page=2` }),
};

/** Where only its randomness does. */
export const BARE = {
  'bare argument': (s) => ({ args: ['start', s] }),
  'after an unknown flag': (s) => ({ args: ['--with', s] }),
  'joined to an unknown flag': (s) => ({ args: [`--with=${s}`] }),
  'name:key': (s) => ({ args: [`acme:${s}`] }),
  'URL argument': (s) => ({ args: [`https://mcp.example.test/s/${s}/sse`] }),
  'URL user': (s) => ({ args: [`https://${s}@errors.example.test/4`] }),
  'bare in a shell line': (s) => ({ args: ['-c', `serve ${s} --quiet`] }),
  'bare in JSON': (s) => ({ args: [`{"thing":["${s}"]}`] }),
  'variable with a harmless name': (s) => ({ env: { ACME_PROFILE: s } }),
  'URL path in a variable': (s) => ({ env: { HOOK_URL: `https://hooks.example.test/services/${s}` } }),
  'beside a reference': (s) => ({ env: { PAIR: `\${env:HOME}:${s}` } }),
  default: (s) => ({ args: [`\${env:UNSET_THING:-${s}}`] }),
  'URL path': (s) => ({ url: `/${s}/v2/mcp` }),
  'unknown URL parameter': (s) => ({ url: `?k=${s}` }),
  'URL fragment': (s) => ({ url: `#${s}` }),
};

/** Whether the text holds the secret, or so long a part of it that it cannot be chance. */
export function leaks(text, secret) {
  const length = Math.min(secret.length, 12);
  for (let at = 0; at + length <= secret.length; at++) if (text.includes(secret.slice(at, at + length))) return true;
  return false;
}
