import { isObject, mapValues } from '../json.ts';
import type { Environment } from '../servers.ts';
import { printable } from '../text.ts';
import { type FoundSecret, partsOf, SecretFinder, type SecretSources } from './entries.ts';
import { Eraser } from './eraser.ts';
import { MASK } from './harmless.ts';
import { isDistinctive, KnownValues, LabelledValues } from './known-values.ts';
import { type Marks, NO_MARKS } from './names.ts';
import { isLabelledSecret, maskPatterns } from './patterns.ts';
import { isOpaque } from './randomness.ts';

export { secretsIn } from './entries.ts';
export { isReference, MASK } from './harmless.ts';
export { isSecretName, type Marks } from './names.ts';

/** At least this many short-lived values are remembered, and at most twice as many. */
const RECENT_VALUES = 256;

export interface SecretHolder extends SecretSources {
  name?: string;
  project?: string | null;
  /** All of `env` is the entry's. Otherwise a variable that we inherited with the same value counts as inherited. */
  own?: boolean;
  /** What a client's settings and a project's files add for every server. These count as inherited. */
  clientEnv?: Environment;
  projectEnv?: Environment;
  plugin?: { env: Environment; placeholders: Record<string, string[] | null> } | null;
}

/** What our own files add to a redactor's knowledge. */
export interface StoredSecrets {
  values: readonly string[];
  definitions: readonly SecretHolder[];
  marks: Marks;
}

/** What a redactor knows that a new one might not find in our files. */
export interface LearntSecrets {
  values: string[];
  definitions: SecretHolder[];
}

export interface RedactorSurroundings {
  /** The environment that this process inherited. */
  env: Environment;
  /** What our files hold now. It is the same object until they change. */
  stored(): StoredSecrets;
}

const flagBefore = (items: readonly unknown[], index: number): string => {
  const [flag, value] = [items[index - 1], items[index]];
  return typeof flag === 'string' && /^--?[\w.-]+$/.test(flag) && !String(value).startsWith('-') ? flag : '';
};

/**
 * Masks secrets by known value, in their usual encodings, and by pattern. Build one with `redactorFor`.
 * What it has learnt it keeps, since a running server may still hold a value that has been replaced.
 */
export class Redactor {
  private readonly values = new Set<string>();
  private readonly definitions = new Map<string, SecretHolder>();
  private unread: SecretHolder[] = [];
  private stored: StoredSecrets | undefined;
  private marks = NO_MARKS;
  /** Undefined until it is needed, which for an idle relay is never. */
  private index: { known: KnownValues; labelled: LabelledValues; publicNames: Set<string> } | undefined;
  private recent = [new KnownValues(), new KnownValues()] as const;
  private hasLooked = false;

  constructor(
    secrets: Iterable<string> = [],
    private readonly surroundings?: RedactorSurroundings,
  ) {
    this.learn(secrets);
  }

  learn(secrets: Iterable<string>): void {
    for (const secret of secrets) {
      this.values.add(secret);
      if (this.index) this.addToIndex({ label: '', value: secret });
    }
  }

  /** For values that are replaced all the time, such as cookies. Only the latest are kept. */
  learnRecent(secret: string): void {
    if (this.recent[0].size >= RECENT_VALUES) this.recent = [new KnownValues(), this.recent[0]];
    this.recent[0].add(secret);
  }

  /** Learns the secrets of an entry, a launch or a command line, when they are first needed. */
  learnFrom(definition: SecretHolder): void {
    this.unread.push(definition);
  }

  /** Of the stored values, it has only those that a launch holds: they may be replaced while its server runs. */
  save(): LearntSecrets {
    this.currentIndex();
    const definitions = [...this.definitions.values()].filter(({ name }) => name === undefined);
    const [launches, stored] = [JSON.stringify(definitions), new Set(this.stored?.values)];
    const isNeeded = (value: string): boolean =>
      !stored.has(value) || launches.includes(JSON.stringify(value).slice(1, -1));
    return { values: [...this.values].filter(isNeeded), definitions };
  }

  restore({ values, definitions }: LearntSecrets): void {
    this.learn(values);
    for (const definition of definitions) this.learnFrom({ ...definition, own: true });
  }

  /** Whether the text holds a secret that is known by value. */
  knowsAnyIn(text: string): boolean {
    return this.maskKnown(text) !== text;
  }

  text(text: string): string {
    const masked = this.maskKnown(text);
    if (!text.includes('\u001b')) return maskPatterns(masked, this.marks);
    // Colour codes in or around a secret would hide it from us, and not from the reader.
    const plain = printable(masked);
    const plainMasked = maskPatterns(this.maskKnown(plain), this.marks);
    return plainMasked === plain ? maskPatterns(masked, this.marks) : plainMasked;
  }

  /** A line of a config file, which may hold secrets that belong to no entry we know. */
  configLine(line: string): string {
    const masked = this.text(line);
    const found = new SecretFinder(this.marks).inConfigLine(masked);
    return found.length === 0 ? masked : new Eraser(new Set(found.map(({ value }) => value)), found).text(masked);
  }

  /** A copy of JSON data with every string redacted, and values masked where their key or flag names a secret. */
  data<T>(value: T): T {
    return this.walk(value, '') as T;
  }

  /** Masks only what is known by value, for text in which a look-alike must survive. */
  maskKnown(text: string): string {
    const { known, labelled } = this.currentIndex();
    return labelled.replace(this.recent[1].mask(this.recent[0].mask(known.mask(text))), () => MASK);
  }

  private walk(value: unknown, label: string): unknown {
    if (typeof value === 'string') {
      const isSecret = this.currentIndex().labelled.has(label, value) || isLabelledSecret(label, value, this.marks);
      return isSecret ? MASK : this.text(value);
    }
    if (Array.isArray(value)) return value.map((item, index) => this.walk(item, flagBefore(value, index)));
    if (!isObject(value)) return value;
    return mapValues(value, (item, key) => this.walk(item, key));
  }

  private currentIndex(): NonNullable<Redactor['index']> {
    this.lookAtFiles();
    if (this.index && this.unread.length === 0) return this.index;
    const fresh = this.unread.flatMap((definition) => this.remember(definition));
    this.unread = [];
    const isNew = this.index === undefined;
    const definitions = isNew ? [...this.definitions.values()] : fresh;
    this.index ??= { known: new KnownValues(), labelled: new LabelledValues(), publicNames: new Set() };
    for (const { name = '', project } of definitions) {
      this.index.publicNames.add(name);
      for (const folder of project?.split(/[\\/]/) ?? []) this.index.publicNames.add(folder);
    }
    const finder = new SecretFinder(this.marks);
    const add = (finding: FoundSecret): void => this.addToIndex(finding);
    const addInherited = (env: Environment = {}): void => {
      for (const name in env) finder.inInherited(name, env[name] ?? '').forEach(add);
    };
    if (isNew) {
      for (const value of this.values) add({ label: '', value });
      addInherited(this.surroundings?.env);
    }
    for (const definition of definitions) {
      addInherited(definition.clientEnv);
      finder.inDefinition(definition).forEach(add);
    }
    return this.index;
  }

  /** Keeps what a later change of marks needs of a definition. Returns it unless it is known already. */
  private remember(given: SecretHolder): SecretHolder[] {
    const { name, project, command, args, env = {}, headers, url, own, clientEnv, projectEnv, plugin } = given;
    const inherited = (!own && this.surroundings?.env) || {};
    const variables: Record<string, string | undefined> = Object.create(null);
    for (const key in plugin?.placeholders) variables[key] = plugin.placeholders[key]?.join(',');
    Object.assign(variables, plugin?.env);
    for (const key in env) if (inherited[key] !== env[key]) variables[key] = env[key];
    const parts: SecretHolder[] = [{ name, project, command, args, env: variables, headers, url }];
    // Many entries share their client's variables, which are kept once.
    for (const shared of [clientEnv, projectEnv])
      if (shared && Object.keys(shared).length > 0) parts.push({ clientEnv: shared });
    return parts.filter((part) => {
      const key = JSON.stringify(part);
      return !this.definitions.has(key) && this.definitions.set(key, part);
    });
  }

  private addToIndex(finding: FoundSecret): void {
    const { index } = this;
    // A word that also names a server or a project would take that name out of every answer.
    const isName = (value: string): boolean => index?.publicNames.has(value) === true && !isOpaque(value);
    if (!isDistinctive(finding.value) || isName(finding.value)) index?.labelled.add(finding);
    for (const value of [finding.value, ...partsOf(finding.value)]) if (!isName(value)) index?.known.add(value);
  }

  private lookAtFiles(): void {
    if (this.hasLooked || !this.surroundings) return;
    // One look serves a whole synchronous run, however many strings it masks.
    this.hasLooked = true;
    queueMicrotask(() => {
      this.hasLooked = false;
    });
    const stored = this.surroundings.stored();
    if (stored === this.stored) return;
    this.stored = stored;
    this.marks = stored.marks;
    this.index = undefined;
    this.learn(stored.values);
    for (const definition of stored.definitions) this.learnFrom(definition);
  }
}

/** A command line with its secrets masked, going by nothing but its own words. */
export function withoutSecrets(words: readonly string[]): string[] {
  const redactor = new Redactor();
  redactor.learnFrom({ args: words });
  return redactor.data([...words]);
}

/** Variables or headers with their evident secrets masked. Learning them first would also hide plain values. */
export function withoutEvidentSecrets<T extends Record<string, string | undefined>>(values: T): T {
  return new Redactor().data(values);
}
