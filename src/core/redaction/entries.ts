// Which parts of a server's definition are secret. A variable or header is, unless it is plainly harmless.
// An argument or a part of a URL is judged by its position, its shape and its randomness.

import { isObject, tryParseJson } from '../json.ts';
import type { Environment } from '../servers.ts';
import { ANY_REFERENCE, isCommonWord, isLiteral, isPath, isPlainlyHarmless, isShortWord, SCHEME } from './harmless.ts';
import { isSecretNameInEntry, isSettingName, type Marks, NO_MARKS, namesAnAddress } from './names.ts';
import { maskPatterns, PYTHON_PIN } from './patterns.ts';
import { isOpaque, looksRandom } from './randomness.ts';

/** The parts of a server's definition that may hold secrets. */
export interface SecretSources {
  command?: string | null;
  args?: readonly string[];
  env?: Environment;
  headers?: Environment;
  url?: string | null;
}

export interface FoundSecret {
  /** The name, flag or user that stands just before it, if any. */
  label: string;
  value: string;
}

const URL_START = /^(?:(?:[a-z][\w+.-]*:)+\/\/|\$\{[^}]*\}(?=[/?]))/i;
/** User and password, host, path, and the rest. People paste passwords with `#` or `?` in them as they are. */
const AFTER_URL_START = /^(?:([^/?#]*|[^/?#:]*:[^/]*)@)?([^/?#;]*)([^?#;]*).?(.*)$/;
const FLAG = /^--?[A-Za-z][\w.-]*$/;
const ASSIGNMENT = /^(-{0,2}[A-Za-z_][\w.-]*)=(?!=*$)(.*)$/s;
const CONNECTION_STRING = /^[\w -]+=[^;]*;(?:\s*[\w -]+=|$)/;
const HEADER = /^([A-Za-z][\w-]*): ?(?!\/\/)(.+)$/s;
const SHELL_WORD = /(?:"[^"]*"|'[^']*'|\$\{[^}]{0,200}\}|[^\s"'])+/g;
const PACKAGE = /^(?:@[a-z\d][\w.-]*\/[\w.-]+(?:@[\w.^~<>=-]+)?|[\w.[\],-]+(?:@|==)[v^~]?\d+\.[\w.+-]+)$/;
/** A commit or an image's digest is random, and names public code. */
const REVISION =
  /(?:@sha256:[\da-f]{64}|(?:[@#](?<=\/[\w.-]{1,100}.)|\/(?:commit|archive|blob|tree)\/)[\da-f]{7,40})(?![\w-])/g;
const LOGIN_AT_HOST = /^(?!(?:npm|jsr|github|docker):)([\w.-]+):([^/].{0,500})@(?!sha256:)[\w.()[\]:-]+(?:\/.*)?$/;
const USER_FLAG = /^(?:-[uU]|--user(?:name)?|--proxy-user|--login)$/;
/** Flags of one dash, ports and port mappings, which are no `-p` with a password joined to it. */
const OTHER_P_FLAG =
  /^-p(?:$|=|\d{1,5}$|[\d.:]+:\d+(?:\/[a-z]+)?$|(?:ort|ath|ro[a-z]+|ass[a-z]*|ackage|lugin|refix|retty|ublic|id|wd?)s?(?:[-_.=]|$))/;
const VARIABLE_IN_FILE =
  /(?<=^|[\s"'{,#])([A-Z][A-Z\d_]{1,80})["']?(?:: *| = )(?:"([^"\\]*)"|(?<= )([^\s"'{[>|]\S*)$)/g;
const MIN_BARE_KEY_LENGTH = 10;
const DEEPEST_NESTING = 6;

type Judge = (text: string) => FoundSecret[];

const unquoted = (text: string): string => text.replace(/^(["'])(.*)\1$/s, '$2');
const hasReference = (text: string): boolean => text.search(ANY_REFERENCE) >= 0;
const namesUser = (args: readonly string[]): boolean =>
  args.some((arg, index) => USER_FLAG.test(arg) && /^[A-Za-z][\w-]*$/.test(args[index + 1] ?? ''));

/** Each finding is a literal part of the text that was searched, so that a reference can take its place. */
export class SecretFinder {
  private depth = 0;

  constructor(private readonly marks: Marks = NO_MARKS) {}

  inDefinition({ command, args = [], env = {}, headers = {}, url }: SecretSources): FoundSecret[] {
    const found = this.inCommand(command ?? '');
    for (const index of args.keys()) found.push(...this.inArgument(args, index));
    for (const name in env) found.push(...this.inVariable(name, env[name] ?? ''));
    for (const name in headers) found.push(...this.inVariable(name, headers[name] ?? ''));
    return url ? [...found, ...this.inWord('', url)] : found;
  }

  /** A program's name is never secret, but some people put the whole command line in its place. */
  inCommand(command: string): FoundSecret[] {
    return command.includes(' ') ? this.inWord('', command) : [];
  }

  inVariable(name: string, value: string): FoundSecret[] {
    return this.judge(name, value, (text) => {
      if (isPlainlyHarmless(text)) return [];
      const isSetting = isSettingName(name) && (/\s|=[^=]/.test(text) || !isOpaque(text));
      const isKeyInPath = /^\/[\w.-]+\/\S*$/.test(text) && isOpaque(text);
      return isSetting || isKeyInPath ? this.inWord('', text) : this.secret(name, text);
    });
  }

  /** Most of an inherited environment is the system's, so there a value needs a telling name or shape. */
  inInherited(name: string, value: string): FoundSecret[] {
    if (isShortWord(value) && !/pass|pw|secret|token/i.test(name) && !this.marks.isSecretName(name)) return [];
    return this.judge(name, value, (text) => {
      const isKeyLike = /^[\w+/=.,:!#-]{10,}$/.test(text) && isOpaque(text) && !isPath(text);
      return isKeyLike && !isSettingName(name) ? this.secret(name, text) : this.byPattern(text);
    });
  }

  /** One argument, which its neighbours explain. */
  inArgument(args: readonly string[], index: number): FoundSecret[] {
    const [arg = '', previous = ''] = [args[index], args[index - 1]];
    const isFlag = /^-(?:-[a-z]|[A-Za-z]$|[a-z-]+(?:=|$))/.test(arg);
    const flag = FLAG.test(previous) && !isFlag ? previous : '';
    const [, header, value = ''] = (/^(?:-H|--headers?)$/.test(flag) && HEADER.exec(arg)) || [];
    if (header !== undefined) return this.inVariable(header, value);
    const [, user, password = ''] = (USER_FLAG.test(flag) && /^([\w.@-]*):(?!\d+$|\/\/)(.+)$/s.exec(arg)) || [];
    if (user !== undefined) return this.secret(user, password);
    if (flag === '-p' && !/^[\d.:]+$/.test(arg) && !isPath(arg) && namesUser(args)) return this.secret(flag, arg);
    const isJoined = arg.startsWith('-p') && !OTHER_P_FLAG.test(arg) && !isSecretNameInEntry(flag);
    return isJoined ? this.secret('-p', unquoted(arg.slice(2))) : this.inWord(flag, arg);
  }

  /** An argument, a URL, or a value inside one. */
  inWord(label: string, word: string): FoundSecret[] {
    return this.judge(label, word, (text) => {
      if (label === '--with' && text.split(',').every((part) => PYTHON_PIN.test(part))) return [];
      if (CONNECTION_STRING.test(text)) return this.inPairs(text, /;(?![^{;]*\})/);
      const [, name, value = ''] = ASSIGNMENT.exec(text) ?? [];
      if (name?.startsWith('-')) return this.inArgument([name, unquoted(value)], 1);
      if (/\s/.test(text)) return this.inLine(text);
      if (name === undefined || (!name.includes('_') && looksRandom(name))) return this.inBareWord(label, text);
      if (/^[A-Z][A-Z\d_]*$/.test(name)) return this.inVariable(name, unquoted(value));
      return this.inPairs(text, /[&,](?=[\w.-]+=)/);
    });
  }

  /** A line of a config file that no entry accounts for: one that is commented out, or another of a client's settings. */
  inConfigLine(line: string): FoundSecret[] {
    const variables = [...line.matchAll(VARIABLE_IN_FILE)];
    const words = line.split(/[\s"',[\]]+/).filter((word) => word.length >= MIN_BARE_KEY_LENGTH);
    return [
      ...variables.flatMap(([, name = '', quoted, bare = '']) => this.inVariable(name, quoted ?? bare)),
      ...words.flatMap((word) => this.inArgument([word], 0)),
    ];
  }

  /** What holds for a value in any position. `otherwise` judges one that neither its name nor its form decides. */
  private judge(name: string, value: string, otherwise: Judge): FoundSecret[] {
    const text = value.trim().replace(SCHEME, '');
    const { marks } = this;
    if (marks.isSecretName(name) || (marks.isStored(text) && !isCommonWord(text))) return this.secret(name, text);
    if (!isLiteral(text) || marks.isPlain(name, text)) return [];
    if (this.depth >= DEEPEST_NESTING) return this.secret(name, text);
    this.depth++;
    try {
      if (URL_START.test(text) && !/\s/.test(text)) return this.inNamedUrl(name, text);
      if (isSecretNameInEntry(name) || SCHEME.test(value)) return this.secretUnlessFile(name, text);
      const data = /^[[{]/.test(text) ? tryParseJson(text) : undefined;
      if (data !== undefined) return this.inJson(name, data, text);
      return hasReference(text) && !/[\s=]/.test(text) ? this.aroundReferences(name, text, otherwise) : otherwise(text);
    } finally {
      this.depth--;
    }
  }

  private inNamedUrl(name: string, url: string): FoundSecret[] {
    const found = this.inUrl(url);
    return found.length === 0 && isSecretNameInEntry(name) && !namesAnAddress(name) ? this.secret(name, url) : found;
  }

  /** A host's name is no secret to the network, and says which service is meant. */
  private inUrl(url: string): FoundSecret[] {
    const [start = ''] = URL_START.exec(url) ?? [];
    const after = url.slice(start.length);
    const [, login = '', host = '', path = '', rest = ''] = AFTER_URL_START.exec(after.replace(REVISION, '')) ?? [];
    const [, user = '', password] = /^((?:\$\{[^}]*\}|[^:])*)(?::(.*))?$/.exec(login) ?? [];
    const isUserAKey = password === undefined ? isOpaque(user) : looksRandom(user);
    const segments =
      /^(?:file|sqlite|unix)/.test(start) || (host === '' && isPath(path)) ? [] : path.split(/\/(?![^{]{0,200}\})/);
    const mayBeKey = (segment: string): boolean =>
      segment.length >= MIN_BARE_KEY_LENGTH || this.marks.isStored(segment);
    return [
      ...this.inDefaults('', start + host, (text) => this.inBareWord('', text)),
      ...(isUserAKey ? this.secret('', user) : []),
      ...this.secret(user, password ?? ''),
      ...segments.filter(mayBeKey).flatMap((segment) => this.inWord('', segment)),
      ...this.inPairs(rest, /[&;#?]/),
    ];
  }

  /** A command line inside one argument, as a shell gets it, or a header, or prose. */
  private inLine(text: string): FoundSecret[] {
    const [, header = '', headerValue = ''] = HEADER.exec(text) ?? [];
    if (header.includes('-') || isSecretNameInEntry(header)) return this.inVariable(header, headerValue);
    if (isPath(text) && !/\s-/.test(text)) return [];
    const words = (text.match(SHELL_WORD) ?? []).map((word) => unquoted(word.replace(/;$/, '')));
    const [, name = '', value = ''] = ASSIGNMENT.exec(text) ?? [];
    // As an argument of its own, `NAME=two words` needs no quotes.
    const isOneVariable = words.length === 1 || (/^[A-Z][A-Z\d_]*$/.test(name) && /^[\w ]+$/.test(value));
    if (isOneVariable && name !== '') return this.inVariable(name, unquoted(value));
    const inWords = words.length > 1 ? words.flatMap((_word, index) => this.inArgument(words, index)) : [];
    return [...this.byPattern(text), ...inWords];
  }

  private inPairs(text: string, separator: RegExp): FoundSecret[] {
    return text.split(separator).flatMap((pair) => {
      const [, name = '', value = pair] = /^ *([\w.[\]-][\w .[\]-]{0,80})=(?!=*$)(.*)$/s.exec(pair) ?? [];
      return this.inWord(name.trim(), unquoted(value));
    });
  }

  private inBareWord(label: string, text: string): FoundSecret[] {
    if (isPath(text) || PACKAGE.test(text) || (/^--[\w.-]+$/.test(text) && !looksRandom(text))) return [];
    const [, user, password = ''] = LOGIN_AT_HOST.exec(text) ?? [];
    if (user !== undefined) return this.secret(user, password);
    const named = text.replace(REVISION, '');
    // Of `name:key`, a relative path or an image, only the opaque part goes.
    const [, name = '', key = ''] = /^([a-z][a-z_-]*):(.+)$/.exec(text) ?? [];
    if (named === text && isOpaque(key) && !isOpaque(name) && !isPath(key)) return this.secret(name, key);
    if (!isOpaque(named)) return this.byPattern(text);
    const isPathLike = /^\/?[a-z_-]{2,}\/(?:[a-z_.-]{2,}\/|[^/]*$)|^[a-z\d.-]+\.[a-z]+\//.test(named);
    const parts = isPathLike ? named.split(/[/:]/).filter(isOpaque) : [];
    return (parts.length > 0 ? parts : [text]).flatMap((part) => this.secret(label, part));
  }

  private inJson(label: string, data: unknown, source: string): FoundSecret[] {
    const found: FoundSecret[] = [];
    const pending = [{ key: label, value: data, isVariable: false }];
    for (const { key, value, isVariable } of pending) {
      if (typeof value === 'string')
        found.push(...(isVariable ? this.inVariable(key, value) : this.inWord(key, value)));
      else if (Array.isArray(value)) for (const item of value) pending.push({ key, value: item, isVariable });
      else if (isObject(value)) {
        const holdsVariables = /(?:env|headers?)$/i.test(key);
        for (const [name, item] of Object.entries(value))
          pending.push({ key: name, value: item, isVariable: holdsVariables });
      }
    }
    // A value that escapes spell is no literal part of the text.
    return found.every(({ value }) => source.includes(value)) ? found : this.secret(label, source);
  }

  private aroundReferences(name: string, text: string, judgePiece: Judge): FoundSecret[] {
    const pieces = isPath(text.replace(ANY_REFERENCE, '~')) ? [] : text.replace(ANY_REFERENCE, '\0').split('\0');
    const cores = pieces.flatMap((piece) => piece.replace(/^[:,;@.-]{1,3}|[:,;@.-]{1,3}$/g, '') || []);
    return [...this.inDefaults(name, text, judgePiece), ...cores.flatMap(judgePiece)];
  }

  /** A reference's default stands under its variable's name too. */
  private inDefaults(name: string, text: string, otherwise: Judge): FoundSecret[] {
    return [...text.matchAll(ANY_REFERENCE)].flatMap(([, variable = '', fallback = '']) =>
      this.judge(isSecretNameInEntry(variable) ? variable : name, fallback, otherwise),
    );
  }

  private byPattern(text: string): FoundSecret[] {
    const found: FoundSecret[] = [];
    maskPatterns(text, this.marks, (label, value) => found.push(...this.secret(label, value)));
    return found;
  }

  private secretUnlessFile(name: string, text: string): FoundSecret[] {
    const isFile = isPath(text.replace(ANY_REFERENCE, '~')) && /[\\/].*[\\/.]/.test(text);
    return isFile || /^\d{1,2}$/.test(text) ? [] : this.secret(name, text);
  }

  /** The value, less any references in it, unless the user has marked it plain. */
  private secret(label: string, value: string): FoundSecret[] {
    if (!isLiteral(value) || (this.marks.isPlain(label, value) && !this.marks.isStored(value))) return [];
    if (!hasReference(value)) return [{ label, value }];
    return this.aroundReferences(label, value, (piece) => (piece.length > 3 ? this.secret(label, piece) : []));
  }
}

/** The literal secrets in a server's definition. */
export function secretsIn(definition: SecretSources, marks?: Marks): string[] {
  return [...new Set(new SecretFinder(marks).inDefinition(definition).map(({ value }) => value))];
}

/** What a server may print of a secret that holds several: a line, one key of a list, a URL's or Basic's password. */
export function partsOf(secret: string): string[] {
  if (/^[\w.-]*$/.test(secret) && secret.length % 4 !== 0) return [];
  const decoded = /^[A-Za-z\d+/]{8,400}={0,2}$/.test(secret) ? Buffer.from(secret, 'base64').toString() : '';
  const [, password] = /^[\w.@-]+:([!-~]+)$/.exec(decoded) ?? /^[\w.@-]+:(?!\/\/)([!-~]+)$/.exec(secret) ?? [];
  const lines = secret.includes('\n') ? secret.split(/\r?\n/).map((line) => line.trim()) : [];
  const items = /^[^\s=]+(?:, ?[^\s=]+)+$/.test(secret) ? secret.split(/, ?/) : [];
  const keys = secret
    .split(/[\s,;:=|&"']+/)
    .filter((piece) => piece !== secret && /^[\w+.-]+$/.test(piece) && isOpaque(piece));
  const inside = /[=:]/.test(secret) ? secretsIn({ args: [secret] }) : [];
  const cookies = /^[\w.-]+=[^\s;]+(?:; [\w.-]+=[^\s;]*)*$/.test(secret) ? secret.split(/(?:^|; )[\w.-]+=/) : [];
  const others = [...lines, ...items, ...cookies].filter((part) => !isPlainlyHarmless(part));
  return [...(password === undefined ? [] : [password]), ...others, ...keys, ...inside];
}
