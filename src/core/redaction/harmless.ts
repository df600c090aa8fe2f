// The forms of value that plainly hold no secret.

import { isOpaque, looksRandom, rarePairs } from './randomness.ts';

export const MASK = '[redacted]';
export const SCHEME = /^(?:Bearer|Basic|Token|ApiKey|Bot) +/i;

/** A reference in any client's syntax, with its name and default where it is of the form `${NAME:-default}`. */
export const ANY_REFERENCE =
  /\$\{\{[^}]{0,200}\}\}|\$\{([^{}]{1,200}?)(?::-(\$\{[^{}]{1,200}\}|[^}]{0,4000}))?\}|\{(?:env|file):[^}]{0,400}\}/g;

const WHOLE_REFERENCE =
  /^(?:\$\{\{[^}]*\}\}|\$\{env:[^}$]*\$\{secret:[^}]*\}\}|\$\{(?![^}]*:-[^}])[^}]*\}|\{(?:env|file):[^}]*\}|\$[A-Z_][A-Z0-9_]*|%[A-Z_][A-Z0-9_]*%)$/;

/** A placeholder in any client's syntax. It names a secret without holding one. */
export const isReference = (value: string): boolean => WHOLE_REFERENCE.test(value.replace(SCHEME, ''));

/** What a README puts where the user's key goes: `<token>`, `YOUR_API_KEY_HERE`, `sk-xxxx`. */
export function isPlaceholder(value: string): boolean {
  if (value.length > 80) return false;
  if (/^(?:[a-z]{1,8}[-_.])*(?:x{4,}|\*{3,}|\.{3})$/i.test(value)) return true;
  const asksForOne =
    /^<[A-Za-z][\w' -]*>$/.test(value) ||
    /^(?:[a-z]+[-_ ])?your[-_ ](?:[a-z\d]+[-_ ])*(?:key|token|secret|password|id|here)$/i.test(value);
  return asksForOne && !isOpaque(value);
}

const wordSet = (words: string): ReadonlySet<string> => new Set(words.trim().split(/\s+/));

const SWITCHES = wordSet(`
  true false yes no on off null none undefined auto enabled disabled required optional basic bearer oauth oauth2 0 1`);

/** So common in settings and in output that masking one by value would garble both, and give the value away. */
const COMMON_WORDS = wordSet(`
  admin all allow api app application chrome chromium client config critical data database debug default demo deny dev
  development docker elastic error example firefox full github gitlab guest headless http https info json latest local
  localhost main manager mariadb master mcp memory mongo mongodb mysql neo4j node only openai password postgres
  postgresql private prod production project public python read readonly redis remote root sandbox secret server sqlite
  sse staging stdio streamable strict test testing text token trace user utf8 verbose warn warning webkit write yaml`);

const isSwitch = (value: string): boolean => SWITCHES.has(value.toLowerCase());
export const isCommonWord = (value: string): boolean => isSwitch(value) || COMMON_WORDS.has(value.toLowerCase());

/** One short word in one case, which can be pronounced. */
export function isShortWord(value: string): boolean {
  return isCommonWord(value) || (/^(?:[A-Z]?[a-z]{1,11}|[A-Z]{1,11})$/.test(value) && rarePairs(value) === 0);
}

/** Whether there is a value at all, as against a blank, a switch or something that stands for a value. */
export function isLiteral(value: string): boolean {
  return (
    value.trim() !== '' && !value.includes(MASK) && !isReference(value) && !isSwitch(value) && !isPlaceholder(value)
  );
}

const SYSTEM_FOLDERS = [
  ...wordSet('Applications Library Users Volumes bin builds data dev etc home media mnt nix opt private proc root run'),
  ...wordSet('sbin scratch snap srv tmp usr var work workspace workspaces'),
].join('|');
const SURELY_A_PATH = new RegExp(
  `^(?:/(?:${SYSTEM_FOLDERS})(?:/|$)|(?:~|\\.\\.?|\\$[A-Z_]+|%\\w+%)[\\\\/]|[A-Za-z]:[\\\\/]|\\\\\\\\[\\w.?$-]+\\\\)`,
);

/** A path under a well-known root may hold a hash or a temporary name. Base64 and a webhook's path also start with a slash. */
export function isPath(value: string): boolean {
  if (/[\n=]|:\/\//.test(value)) return false;
  // A list may start with a path and end with a key.
  const [, last = ''] = /[:,;]([^:,;/\\]*)$/.exec(value) ?? [];
  if (isOpaque(last)) return false;
  return SURELY_A_PATH.test(value) || (/^\/[^/+]+(?:\/[^/+]*)*$/.test(value) && !isOpaque(value));
}

const NUMBER = /^[-+]?\d{1,20}(?:\.\d{1,6})?(?: ?(?:[kmgt]i?b?|ms|[smhd%]|px))?$|^\d{2,5}[x:,]\d{2,5}$/i;
const VERSION = /^[v^~]?\d{1,4}(?:[.-]\d{1,4}){1,3}(?:-[a-z]+(?:\.\d+)?)?$/;
const LOCALE = /^(?:[a-z]{2}[-_][A-Z]{2}|C)(?:\.[\w-]{4,10})?$|^utf-?\d+$/i;
const REGION = /^[a-z]{2,12}-(?:gov-)?(?:north|south|east|west|central){1,2}-?\d$/;
const ADDRESS =
  /^(?:\d{1,3}(?:\.\d{1,3}){3}|\[?[\da-f]{0,4}::[\da-f]{0,4}\]?|localhost)(?:[:/]\d{1,5})?$|^[\w.-]*:\d{2,5}$/;
const ENDINGS = 'com|org|net|io|dev|ai|app|cloud|co|edu|gov|local|internal|lan|test|example|de|uk|cn|jp|fr|eu';
const EXTENSIONS = 'json|ya?ml|toml|[cm]?[jt]s|py|sh|db|sqlite3?|txt|md|log|pem|crt|env|csv|exe|jar|sock';
const HOST_OR_FILE = new RegExp(`^[\\w@+*./\\\\-]*\\.(?:${ENDINGS}|${EXTENSIONS})$`);

function isHarmlessItem(value: string): boolean {
  if (value === '' || isShortWord(value) || NUMBER.test(value) || isPath(value)) return true;
  if ([VERSION, LOCALE, REGION, ADDRESS, HOST_OR_FILE].some((form) => form.test(value))) return !looksRandom(value);
  return value.split(/[-_/]/).every((word) => word === '' || isCommonWord(word));
}

/** A number, a switch, a path, a short word, an address or a version, or a list of those. */
export function isPlainlyHarmless(value: string): boolean {
  return isHarmlessItem(value) || value.split(/ ?[,;] ?/).every(isHarmlessItem);
}
