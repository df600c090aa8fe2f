import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { DAY_MS } from '../../core/clock.ts';
import { messageOf } from '../../core/errors.ts';
import { shortHash } from '../../core/hash.ts';
import { valueAt } from '../../core/json.ts';
import type { Redactor } from '../../core/redaction/redactor.ts';
import type { Launch } from '../../core/servers.ts';
import { type Message, parseLine, withSource } from '../../protocol/message.ts';
import { readText } from '../../system/disk.ts';
import { replaceFile } from '../../system/replace.ts';
import type { AnswerCache } from '../ports.ts';
import type { Profile } from '../session.ts';
import { type CacheKey, cacheKeyOf, commandOrUrl, type KeySources } from './cache-key.ts';
import { agree, isCacheable } from './cacheable.ts';

/** The prefix of each kind of file, and how long it holds. */
const MONTH_MS = 30 * DAY_MS;
const LIFETIME_MS = { answer: DAY_MS, eager: MONTH_MS, unreliable: MONTH_MS, discovery: MONTH_MS, seen: MONTH_MS };
/** What a `seen` file holds once two projects have agreed. Until then it names the first. */
const CONFIRMED = 'confirmed';
/** A client that lists again after this long may do so because something has changed. */
const KEY_HOLDS_MS = 250;
type Kind = keyof typeof LIFETIME_MS;

export interface CacheOptions extends KeySources {
  name: string;
  /** Undefined where the entry cannot be launched. */
  launch(): Launch | undefined;
  /** The user's choice, if there is one. */
  lazy: boolean | undefined;
  redactor: Redactor;
  warn(problem: string): void;
}

const ageOf = (file: string): number => Date.now() - (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0);

function isFresh(file: string, kind: Kind): boolean {
  const age = ageOf(file);
  return age > -1000 && age < LIFETIME_MS[kind];
}

/** The server's hint of how long its answer holds ran from when it was given. */
function withoutLifetime(answer: Message): Message {
  return valueAt(answer.body, 'result', 'ttlMs') ? withSource(answer, ['result', 'ttlMs'], '0') : answer;
}

/** Keeps each answer as a file of its own, so that an idle relay needs no database and no two relays share a write. */
export class FileCache implements AnswerCache {
  private readonly folder: string;
  private key: CacheKey | undefined;
  private keyedAt = 0;
  private readonly marked = new Set<string>();
  private swept = false;

  constructor(private readonly options: CacheOptions) {
    this.folder = join(options.stateDir, 'cache', 'answers-v1');
    this.serverStarted();
  }

  /** Whether to leave the server unstarted until an answer is missing. */
  get startsLazily(): boolean {
    const { lazy } = this.options;
    if (lazy !== undefined || !this.isInUse) return lazy ?? false;
    return this.key?.anywhere?.isChecked || !this.attempt(() => isFresh(this.serverFile('eager'), 'eager'));
  }

  lookup(method: string, profile: Profile): Message | undefined {
    if (Date.now() - this.keyedAt > KEY_HOLDS_MS) this.serverStarted();
    if (!this.key || !this.isInUse) return undefined;
    const { facts, anywhere } = this.key;
    const seenIn = (): unknown => this.attempt(() => readText(this.fileOf('seen', anywhere?.facts, method, profile)));
    const holdsAnywhere = anywhere && (anywhere.isChecked || seenIn() === CONFIRMED);
    const fromAnywhere = holdsAnywhere ? this.answerUnder(anywhere.facts, method, profile) : undefined;
    return fromAnywhere ?? this.answerUnder(facts, method, profile, this.askingMark(profile));
  }

  lastDiscovery(): Message | undefined {
    return this.read(this.serverFile('discovery'), 'discovery');
  }

  store(method: string, profile: Profile, response: Message): void {
    if (method === 'server/discover') {
      const file = this.serverFile('discovery');
      const succeeded = valueAt(response.body, 'result', 'supportedVersions') !== undefined;
      this.later(() => this.keep(file, succeeded ? withoutLifetime(response) : undefined));
    }
    if (!this.key || !this.isInUse) return;
    const { facts, anywhere } = this.key;
    const keepUnder = (key: unknown): void => {
      const file = this.fileOf('answer', key, method, profile);
      const earlier = this.read(file, 'answer');
      // The key is the same and the answer is not, so the server depends on something that we cannot see.
      if (earlier && !agree(method, earlier, response)) this.mark(this.fileOf('unreliable', key));
      this.keep(file, isCacheable(method, response, anywhere?.isChecked === true) ? response : undefined);
    };
    this.later(() => {
      keepUnder(facts);
      if (!anywhere) return;
      const seen = this.fileOf('seen', anywhere.facts, method, profile);
      const wasCompared = this.read(this.fileOf('answer', anywhere.facts, method, profile), 'answer');
      keepUnder(anywhere.facts);
      if (anywhere.isChecked) return;
      const [before, here] = [readText(seen), shortHash(anywhere.project)];
      this.write(seen, before === CONFIRMED || (wasCompared && before && before !== here) ? CONFIRMED : here);
    });
  }

  forget(method: string, profile: Profile): void {
    const keys = this.isInUse ? [this.key?.facts, this.key?.anywhere?.facts] : [];
    for (const key of keys) this.later(() => rmSync(this.fileOf('answer', key, method, profile), { force: true }));
  }

  serverStarted(): void {
    const { launch, lazy } = this.options;
    const current = lazy === false ? undefined : launch();
    this.key = current && cacheKeyOf(current, this.options);
    this.keyedAt = Date.now();
  }

  actsUnprompted(): void {
    if (this.isInUse) this.mark(this.serverFile('eager'));
  }

  askedClient(profile: Profile): void {
    if (this.isInUse) this.mark(this.askingMark(profile));
  }

  private get isInUse(): boolean {
    return this.key !== undefined && (this.key.isComplete || this.options.lazy === true);
  }

  private answerUnder(facts: unknown, method: string, profile: Profile, ...marks: string[]): Message | undefined {
    const file = this.fileOf('answer', facts, method, profile);
    const answer = this.read(file, 'answer');
    // Zero is the SDKs' default and says nothing. A server that names a time knows that its answer changes.
    const lifetimeMs = Number(valueAt(answer?.body, 'result', 'ttlMs')) || Number.POSITIVE_INFINITY;
    const isMarked = (): boolean =>
      [...marks, this.fileOf('unreliable', facts)].some((it) => isFresh(it, 'unreliable'));
    return answer && this.attempt(() => ageOf(file) < lifetimeMs && !isMarked()) ? withoutLifetime(answer) : undefined;
  }

  private fileOf(kind: Kind, ...key: unknown[]): string {
    return join(this.folder, `${kind}-${shortHash(key)}`);
  }

  private serverFile(kind: Kind, ...more: unknown[]): string {
    const { name, launch } = this.options;
    return this.fileOf(kind, name, commandOrUrl(launch()), ...more);
  }

  /** Another client may offer the server nothing to ask for. */
  private askingMark({ name }: Profile): string {
    return this.serverFile('unreliable', name);
  }

  private mark(file: string): void {
    if (this.marked.has(file)) return;
    this.marked.add(file);
    this.attempt(() => this.write(file, ''));
  }

  /** An answer that cannot be kept still outdates the one before it. */
  private keep(file: string, answer: Message | undefined): void {
    const text = answer?.bytes.toString();
    if (text === undefined || this.options.redactor.knowsAnyIn(text)) rmSync(file, { force: true });
    else this.write(file, text);
  }

  private read(file: string, kind: Kind): Message | undefined {
    const [message] = this.attempt(() => (isFresh(file, kind) ? parseLine(readFileSync(file)) : [])) ?? [];
    return message?.kind === 'response' ? message : undefined;
  }

  private write(file: string, text: string): void {
    replaceFile(file, text, { mode: 0o600 });
    if (this.swept) return;
    this.swept = true;
    for (const name of readdirSync(this.folder)) {
      const [kind = ''] = name.split('-');
      const other = join(this.folder, name);
      if (Object.hasOwn(LIFETIME_MS, kind) && !isFresh(other, kind as Kind)) rmSync(other, { force: true });
    }
  }

  /** After the answer has gone to the client. */
  private later(action: () => void): void {
    setImmediate(() => this.attempt(action));
  }

  private attempt<T>(action: () => T): T | undefined {
    try {
      return action();
    } catch (error) {
      this.options.warn(`The cache for lazy starts cannot be used: ${messageOf(error)}`);
      return undefined;
    }
  }
}
