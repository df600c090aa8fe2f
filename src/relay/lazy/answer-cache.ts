import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { DAY_MS } from '../../core/clock.ts';
import { messageOf } from '../../core/errors.ts';
import { shortHash } from '../../core/hash.ts';
import { valueAt } from '../../core/json.ts';
import type { Redactor } from '../../core/redaction/redactor.ts';
import type { Launch } from '../../core/servers.ts';
import { type Message, parseLine, withSource } from '../../protocol/message.ts';
import { replaceFile } from '../../system/replace.ts';
import type { AnswerCache } from '../ports.ts';
import type { Profile } from '../session.ts';
import { type CacheKey, cacheKeyOf, commandOrUrl } from './cache-key.ts';
import { agree, isCacheable } from './cacheable.ts';

/** The prefix of each kind of file, and how long it holds. */
const LIFETIME_MS = { answer: DAY_MS, eager: 30 * DAY_MS, unreliable: 30 * DAY_MS, discovery: 30 * DAY_MS };
/** A client that lists again after this long may do so because something has changed. */
const KEY_HOLDS_MS = 250;
type Kind = keyof typeof LIFETIME_MS;

export interface CacheOptions {
  stateDir: string;
  name: string;
  /** Undefined where the entry cannot be launched. */
  launch(): Launch | undefined;
  /** Differs whenever the files that the entry watches do. */
  sources?(): string | undefined;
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
    return lazy ?? (this.isInUse && !this.attempt(() => isFresh(this.serverFile('eager'), 'eager')));
  }

  lookup(method: string, profile: Profile): Message | undefined {
    if (Date.now() - this.keyedAt > KEY_HOLDS_MS) this.serverStarted();
    if (!this.isInUse) return undefined;
    const file = this.answerFile(method, profile);
    const answer = this.read(file, 'answer');
    // Zero is the SDKs' default and says nothing. A server that names a time knows that its answer changes.
    const lifetimeMs = Number(valueAt(answer?.body, 'result', 'ttlMs')) || Number.POSITIVE_INFINITY;
    const marks = [this.askingMark(profile), this.varyingMark()];
    const holds = this.attempt(() => ageOf(file) < lifetimeMs && !marks.some((mark) => isFresh(mark, 'unreliable')));
    return answer && holds ? withoutLifetime(answer) : undefined;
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
    if (!this.isInUse) return;
    const [file, mark] = [this.answerFile(method, profile), this.varyingMark()];
    this.later(() => {
      const earlier = this.read(file, 'answer');
      // The key is the same and the answer is not, so the server depends on something that we cannot see.
      if (earlier && !agree(method, earlier, response)) this.mark(mark);
      this.keep(file, isCacheable(method, response) ? response : undefined);
    });
  }

  forget(method: string, profile: Profile): void {
    const file = this.isInUse && this.answerFile(method, profile);
    if (file) this.later(() => rmSync(file, { force: true }));
  }

  serverStarted(): void {
    const { launch, stateDir, lazy, sources } = this.options;
    const current = lazy === false ? undefined : launch();
    this.key = current && cacheKeyOf(current, stateDir, sources?.());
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

  private answerFile(method: string, profile: Profile): string {
    return join(this.folder, `answer-${shortHash([this.key?.facts, method, profile])}`);
  }

  private serverFile(kind: Kind, ...more: unknown[]): string {
    const { name, launch } = this.options;
    return join(this.folder, `${kind}-${shortHash([name, commandOrUrl(launch()), ...more])}`);
  }

  /** Another client may offer the server nothing to ask for. */
  private askingMark({ name }: Profile): string {
    return this.serverFile('unreliable', name);
  }

  private varyingMark(): string {
    return join(this.folder, `unreliable-${shortHash([this.key?.facts])}`);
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
