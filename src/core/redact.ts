import { unescape as urlDecode } from 'node:querystring';
import { isObject } from './json.ts';
import type { Environment } from './servers.ts';
import { printable } from './text.ts';

export const MASK = '[redacted]';

/** Shorter values would mask ordinary words and numbers. */
const SHORTEST_SECRET = 6;

const SECRET_WORD =
  /token(?!s\b|iz)|secret|passw(?:or)?d|passphrase|credential|cookie|authorization|apikey|accesskey|privatekey|signature|(?:^|_)(?:keys?|auth|pass|pwd|pat|dsn|sig|session|bearer|jwt|creds|webhook)(?:_|$)/;
/** Names that mention a secret but hold its place or a setting. */
const ABOUT_A_SECRET =
  /^(?:old)?pwd$|^(?:xdg|dbus|desktop|gnome|term|iterm)_|_(?:file|path|dir|sock|type|mode|method|name|var|keys|enabled|limit|count|timeout|provider|error|exception)$/;

export function isSecretName(name: string): boolean {
  const words = name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replace(/[^A-Za-z0-9]+/g, '_')
    .replace(/^_/, '')
    .toLowerCase();
  return SECRET_WORD.test(words) && !ABOUT_A_SECRET.test(words);
}

const SCHEME = /^(?:Bearer|Basic|Token) +/i;

/** A placeholder in any client's syntax. It names a secret without holding one. */
export function isReference(value: string): boolean {
  return /^(?:\$\{\{[^}]*\}\}|\$\{env:[^}$]*\$\{secret:[^}]*\}\}|\$\{(?![^}]*:-[^}])[^}]*\}|\{(?:env|file):[^}]*\}|\$[A-Z_][A-Z0-9_]*|%[A-Z_][A-Z0-9_]*%)$/.test(
    value.replace(SCHEME, ''),
  );
}

const isLiteral = (value: string): boolean =>
  value !== '' && !value.includes(MASK) && !isReference(value) && !/^(?:true|false|null|none|undefined)$/i.test(value);

// Repeats are bounded or anchored at a word's start, so a hostile line costs linear time.
const KNOWN_SHAPES =
  /-----BEGIN [A-Z ]{0,30}KEY-----[\s\S]*?(?:-----END [A-Z ]{0,30}KEY-----|$)|(?<![\w-])(?:[sr]k[-_](?=[\w-]{0,200}\d)[\w-]{16,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[a-z]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|(?:npm|hf|ntn|sbp|lin_api)_[A-Za-z0-9]{30,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)/g;
const URL_PASSWORD = /(?<=:\/\/[^\s/:@]{0,200}:)[^\s/]{1,500}(?=@)|(?<=:\/\/)[\w.~%-]{20,500}(?=@)/g;
const BEFORE_PASSWORD = /^[\w+:]+:\/\/(?:[^/:]*:)?$/;
const AFTER_SCHEME = /\b((?:Bearer|Basic) +)((?=[a-z]{0,40}[^a-z\s.,])[\w.~+/=-]{8,})/g;
/** `NAME=`, `"name": ` and `--name `, each followed by a value. */
const LABEL = /(?<![\w.-])(?:([\w.-]{1,80})(\\?["']?[ \t]{0,4}[=:][ \t]{0,4})|(--[\w-]{1,80})(["']?,? ["']?|","))/g;
const VALUE =
  /(\\?["']?(?:(?:Bearer|Basic|Token) +)?)(\[redacted\]|\$\{\{[^}\n]{0,200}\}\}|\$?\{(?:env:|file:|(?<=\$\{))[^}\n]{0,200}\}|(?<=")[^"\\\n]+|(?<=')[^'\n]+|[^\s"'\\,;&{}[\]]+)/y;

/** Prose reads like a label too: "invalid token: expired", "VAULT_SESSION: parameter not set". */
function isProse(separator: string, opening: string, value: string): boolean {
  const unquoted = opening === '' && /^:?\s/.test(separator);
  return unquoted && /^(?:[A-Z]?[a-z]+|NotPresent|[A-Z_]+|<.*|-.*)[.:)]?$/.test(value);
}

function maskLabelled(text: string, found: (secret: string) => void): string {
  let masked = '';
  let done = 0;
  for (const label of text.matchAll(LABEL)) {
    if (label.index < done || !isSecretName(label[1] ?? label[3] ?? '')) continue;
    // Parsers say `unknown key: "name"`.
    if (label[1] === 'key' && label[2]?.startsWith(':')) continue;
    VALUE.lastIndex = label.index + label[0].length;
    const [, opening = '', value = ''] = VALUE.exec(text) ?? [];
    if (value === '') continue;
    const end = VALUE.lastIndex;
    const keep = !isLiteral(value) || isProse(label[2] ?? label[4] ?? '', opening, value) || /^\/\//.test(value);
    // The name in `${secret:NAME}` is no value, nor is the part of a URL before its masked password.
    if (keep || text.endsWith('${', label.index) || (BEFORE_PASSWORD.test(value) && text.startsWith(MASK, end)))
      continue;
    found(value);
    masked += text.slice(done, end - value.length) + MASK;
    done = end;
  }
  return masked + text.slice(done);
}

function maskPatterns(text: string, found: (secret: string) => void = () => {}): string {
  const mask = (secret: string): string => {
    if (!isLiteral(secret)) return secret;
    found(secret);
    return MASK;
  };
  const shapesMasked = text
    .replace(KNOWN_SHAPES, mask)
    .replace(URL_PASSWORD, mask)
    .replace(AFTER_SCHEME, (_whole, scheme: string, secret: string) => scheme + mask(secret));
  return maskLabelled(shapesMasked, found);
}

/** The parts of a server's definition that may hold secrets. */
export interface SecretSources {
  args?: readonly string[];
  env?: Environment;
  headers?: Environment;
  url?: string | null;
}

const followsSecretFlag = (items: readonly unknown[], index: number): boolean => {
  const [flag, value] = [items[index - 1], items[index]];
  return typeof flag === 'string' && /^--?[\w-]+$/.test(flag) && isSecretName(flag) && !String(value).startsWith('-');
};

/** The literal secrets in a server's definition. */
export function secretsIn({ args = [], env = {}, headers = {}, url }: SecretSources): string[] {
  const secrets = args.filter((arg, index) => followsSecretFlag(args, index) && isLiteral(arg));
  const collect = (text: string): string => maskPatterns(text, (secret) => secrets.push(secret));
  for (const [name, value = ''] of [...Object.entries(env), ...Object.entries(headers)]) {
    if (isSecretName(name) && isLiteral(value)) secrets.push(value.replace(SCHEME, ''));
    else collect(value);
  }
  for (const text of [...args, url ?? '']) collect(text);
  return secrets;
}

/** The base64 characters that depend on the secret alone, for each place it can start in a longer text. */
function base64Forms(secret: string): string[] {
  return [0, 1, 2].flatMap((offset) => {
    const bytes = Buffer.from(' '.repeat(offset) + secret);
    const core = bytes.toString('base64').slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3));
    return /[+/]/.test(core) ? [core, core.replaceAll('+', '-').replaceAll('/', '_')] : core;
  });
}

function spellings(secret: string): string[] {
  const urlEncoded = new URLSearchParams({ s: secret }).toString().slice(2);
  return [
    secret,
    urlDecode(secret),
    ...secret.split(/\r?\n/),
    JSON.stringify(secret).slice(1, -1),
    encodeURIComponent(Buffer.from(secret).toString()),
    urlEncoded,
    Buffer.from(secret).toString('hex'),
    ...base64Forms(secret),
  ];
}

/** What our own files add to a redactor's knowledge. */
export interface StoredSecrets {
  values: readonly string[];
}

export interface RedactorSurroundings {
  /** The environment that this process inherited. */
  env: Environment;
  /** What our files hold, if that has changed since the last call. */
  changed(): StoredSecrets | undefined;
}

/** Masks secrets by known value, in their usual encodings, and by pattern. Build one with `redactorFor`. */
export class Redactor {
  /** Spellings by their first characters, so that the cost of a text does not grow with the number of secrets. */
  private readonly known = new Map<string, Set<string>>();

  private readonly unread = new Set<SecretSources>();

  private isCurrent = false;

  constructor(
    secrets: Iterable<string> = [],
    private readonly surroundings?: RedactorSurroundings,
  ) {
    this.learn(secrets);
    if (surroundings) this.learnFrom({ env: surroundings.env });
  }

  learn(secrets: Iterable<string>): void {
    for (const secret of new Set(secrets)) {
      if (secret.length < SHORTEST_SECRET) continue;
      for (const spelling of new Set(spellings(secret))) {
        if (spelling.length < SHORTEST_SECRET || MASK.includes(spelling)) continue;
        const start = spelling.slice(0, SHORTEST_SECRET);
        this.known.set(start, (this.known.get(start) ?? new Set<string>()).add(spelling));
      }
    }
  }

  /** Learns a definition's secrets when first needed, which for an idle relay is never. */
  learnFrom(source: SecretSources): void {
    this.unread.add(source);
  }

  /** Whether the text holds a secret that is known by value. */
  knowsAnyIn(text: string): boolean {
    return this.maskKnown(text) !== text;
  }

  text(text: string): string {
    const masked = this.maskKnown(text);
    if (!text.includes('\u001b')) return maskPatterns(masked);
    // Colour codes in or around a secret would hide it from us, and not from the reader.
    const plain = printable(masked);
    const plainMasked = maskPatterns(this.maskKnown(plain));
    return plainMasked === plain ? maskPatterns(masked) : plainMasked;
  }

  /** A copy of JSON data with every string redacted, and values masked where their key or flag names a secret. */
  data<T>(value: T): T {
    return this.walk(value, false) as T;
  }

  /** Masks only what is known by value, for text in which a look-alike must survive. */
  maskKnown(text: string): string {
    this.catchUp();
    let masked = '';
    let done = 0;
    for (let at = 0; this.known.size > 0 && at + SHORTEST_SECRET <= text.length; at++) {
      for (const secret of this.known.get(text.slice(at, at + SHORTEST_SECRET)) ?? []) {
        if (!text.startsWith(secret, at)) continue;
        // Secrets that overlap share one mask.
        if (at >= done) masked += text.slice(done, at) + MASK;
        done = Math.max(done, at + secret.length);
      }
    }
    return masked + text.slice(done);
  }

  private catchUp(): void {
    for (const source of this.unread) this.learn(secretsIn(source));
    this.unread.clear();
    if (this.isCurrent || !this.surroundings) return;
    // One look at the files serves a whole synchronous run, however many strings it masks.
    this.isCurrent = true;
    queueMicrotask(() => {
      this.isCurrent = false;
    });
    this.learn(this.surroundings.changed()?.values ?? []);
  }

  private walk(value: unknown, secretPlace: boolean): unknown {
    if (typeof value === 'string') return secretPlace && isLiteral(value) ? MASK : this.text(value);
    if (Array.isArray(value)) return value.map((item, index) => this.walk(item, followsSecretFlag(value, index)));
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.walk(item, isSecretName(key))]));
  }
}
