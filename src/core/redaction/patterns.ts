// Secrets that any text gives away by their shape or their label.

import { isLiteral, isPath, MASK } from './harmless.ts';
import { isSecretName, type Marks, namesAnAddress } from './names.ts';
import { isOpaque } from './randomness.ts';

// Repeats are bounded or anchored at a word's start, so a hostile line costs linear time.
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,30}KEY-----[\s\S]*?(?:-----END [A-Z ]{0,30}KEY-----|$)/;
const TOKEN_FORMATS = [
  /[sr]k[-_](?=[\w-]{0,200}\d)[\w-]{16,}/,
  /gh[pousr]_\w{20,}/,
  /github_pat_\w{20,}/,
  /glpat-[\w-]{16,}/,
  /xox[a-z]-[\w-]{10,}/,
  /(?:AKIA|ASIA)[A-Z0-9]{16}/,
  /AIza[\w-]{30,}/,
  /(?:npm|hf|ntn|sbp|lin_api)_[A-Za-z0-9]{30,}/,
  /eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/,
];
const KNOWN_SHAPES = new RegExp(
  `${PRIVATE_KEY.source}|(?<![\\w-])(?:${TOKEN_FORMATS.map(({ source }) => source).join('|')})`,
  'g',
);
const URL_PASSWORD = /(?<=:\/\/[^\s/:@]{0,200}:)[^\s/]{1,500}(?=@)|(?<=:\/\/)[\w.~%-]{20,500}(?=@)/g;
const BEFORE_PASSWORD = /^[\w+:]+:\/\/(?:[^/:]*:)?$/;
const AFTER_SCHEME = /\b((?:Bearer|Basic) +)((?=[a-z]{0,40}[^a-z\s.,])[\w.~+/=-]{8,})/g;
/** `NAME=`, `"name": ` and `--name `, each followed by a value. */
const LABEL = /(?<![\w.-])(?:([\w.-]{1,80})(\\?["']?[ \t]{0,4}[=:][ \t]{0,4})|(--[\w-]{1,80})(["']?,? ["']?|","))/g;
const VALUE =
  /(\\?["']?(?:(?:Bearer|Basic|Token) +)?)(\[redacted\]|\$\{\{[^}\n]{0,200}\}\}|\$?\{(?:env:|file:|(?<=\$\{))[^}\n]{0,200}\}|(?<=")[^"\\\n]+|(?<=')[^'\n]+|[^\s"'\\,;&{}[\]]+)/y;

/** As in `tiktoken==0.9.0`, whose name would otherwise make a secret of its version. */
export const PYTHON_PIN =
  /^[\w.-]+==\d{1,4}(?:\.\d{1,8})+(?:\.?(?:a|b|rc|post|dev)\d{1,8})*(?:;sys_platform=='\w{1,8}')?$/;

/** Prose reads like a label too: "invalid token: expired", "VAULT_SESSION: parameter not set". */
function isProse(separator: string, opening: string, value: string): boolean {
  const unquoted = opening === '' && /^:?\s/.test(separator);
  return unquoted && /^(?:[A-Z]?[a-z]+|NotPresent|[A-Z_]+|<.*|-.*)[.:)]?$/.test(value);
}

type Found = (label: string, secret: string) => void;

/** Whether a value is hidden for the name that it stands under, in text or in data. */
export function isLabelledSecret(name: string, value: string, marks: Marks): boolean {
  if (marks.isSecretName(name)) return isLiteral(value);
  if (!isSecretName(name) || !isLiteral(value) || marks.isPlain(name, value)) return false;
  return !isPath(value) && !(/^https?:\/\//.test(value) && namesAnAddress(name));
}

function maskLabelled(text: string, marks: Marks, found: Found): string {
  let masked = '';
  let done = 0;
  for (const label of text.matchAll(LABEL)) {
    const name = label[1] ?? label[3] ?? '';
    if (label.index < done || !(isSecretName(name) || marks.isSecretName(name))) continue;
    // Parsers say `unknown key: "name"`.
    if (/^keys?$/.test(name) && label[2]?.startsWith(':')) continue;
    VALUE.lastIndex = label.index + label[0].length;
    const [, opening = '', value = ''] = VALUE.exec(text) ?? [];
    const end = VALUE.lastIndex;
    if (!isLabelledSecret(name, value, marks) || value.startsWith('//')) continue;
    if (isProse(label[2] ?? label[4] ?? '', opening, value) || PYTHON_PIN.test(text.slice(label.index, end))) continue;
    // The name in `${secret:NAME}` is no value, nor is the part of a URL before its masked password.
    if (text.endsWith('${', label.index) || (BEFORE_PASSWORD.test(value) && text.startsWith(MASK, end))) continue;
    found(name, value);
    masked += text.slice(done, end - value.length) + MASK;
    done = end;
  }
  return masked + text.slice(done);
}

export function maskPatterns(text: string, marks: Marks, found: Found = () => {}): string {
  // Most arguments are one plain word, which no pattern but a token's shape can match.
  if (/^-?\w[\w.-]*$|^$/.test(text) && text.search(KNOWN_SHAPES) < 0) return text;
  const mask = (secret: string): string => {
    if (!isLiteral(secret) || marks.isPlain('', secret)) return secret;
    found('', secret);
    return MASK;
  };
  const shapesMasked = text
    .replace(KNOWN_SHAPES, mask)
    .replace(URL_PASSWORD, mask)
    .replace(AFTER_SCHEME, (_whole, scheme: string, secret: string) => scheme + mask(secret));
  return maskLabelled(shapesMasked, marks, found);
}

const WORD = /[^\s"'`<>()[\]{}]{8,}/g;

/**
 * Masks every word with an opaque part, for text that was stored under a weaker rule and whose entry may be gone.
 * The whole word goes, since the rest of it may belong to the same secret. A path stays, and so does a URL's host.
 */
export function maskOpaque(text: string): string {
  return text.replace(WORD, (word) => {
    const [, kept = '', rest = ''] = /^([a-z][\w+.-]*:\/\/[^/@]*\/|-{0,2}[A-Za-z_-]+=(?!=*$))?(.*)$/.exec(word) ?? [];
    const isHarmless = word.startsWith('file://') || isPath(rest) || !isOpaque(rest);
    return isHarmless ? word : kept + MASK;
  });
}
