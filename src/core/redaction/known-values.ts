// Finds secrets in text by their value.

import { unescape as urlDecode } from 'node:querystring';
import type { FoundSecret } from './entries.ts';
import { isCommonWord, MASK } from './harmless.ts';

/** Shorter values would match ordinary words and numbers. */
const MIN_SECRET_LENGTH = 6;
const MAX_LABEL_LENGTH = 100;
const AFTER_LABEL = /["'\\\s:=,]{0,12}(?:(?:Bearer|Basic|Token) )?$/;

/** Whether a value means the secret wherever it occurs. One that does not is masked only beside its label. */
export const isDistinctive = (value: string): boolean => value.length >= MIN_SECRET_LENGTH && !isCommonWord(value);

/** Hex, and the base64 characters that depend on the secret alone, for each place it can start in a longer text. */
function binaryForms(secret: string): string[] {
  const padded = Buffer.from(`  ${secret}`);
  const forms = [padded.toString('hex', 2)];
  for (let offset = 0; offset < 3; offset++) {
    const length = padded.length - 2 + offset;
    const core = padded.toString('base64', 2 - offset).slice(Math.ceil((offset * 4) / 3), Math.floor((length * 4) / 3));
    forms.push(core);
    if (/[+/]/.test(core)) forms.push(core.replaceAll('+', '-').replaceAll('/', '_'));
  }
  return forms;
}

function escapedForms(secret: string): string[] {
  if (/^[\w.-]*$/.test(secret)) return [];
  const escaped = JSON.stringify(secret).slice(1, -1);
  return [
    urlDecode(secret),
    escaped,
    JSON.stringify(escaped).slice(1, -1),
    secret.replaceAll("'", "'\\''"),
    encodeURIComponent(Buffer.from(secret).toString()),
    new URLSearchParams({ s: secret }).toString().slice(2),
  ];
}

const spellings = (secret: string): string[] => [secret, ...escapedForms(secret), ...binaryForms(secret)];

/** Values in their usual encodings. */
export class KnownValues {
  /** Spellings by their first characters, so that the cost of a text does not grow with the number of secrets. */
  private readonly byStart = new Map<string, Set<string>>();
  private readonly values = new Set<string>();

  get size(): number {
    return this.values.size;
  }

  add(secret: string): void {
    if (this.values.has(secret) || !isDistinctive(secret)) return;
    this.values.add(secret);
    for (const spelling of spellings(secret)) {
      if (spelling.length < MIN_SECRET_LENGTH || MASK.includes(spelling)) continue;
      const start = spelling.slice(0, MIN_SECRET_LENGTH);
      this.byStart.set(start, (this.byStart.get(start) ?? new Set<string>()).add(spelling));
    }
  }

  mask(text: string): string {
    let masked = '';
    let done = 0;
    for (let at = 0; this.byStart.size > 0 && at + MIN_SECRET_LENGTH <= text.length; at++) {
      for (const secret of this.byStart.get(text.slice(at, at + MIN_SECRET_LENGTH)) ?? []) {
        if (!text.startsWith(secret, at)) continue;
        // Secrets that overlap share one mask.
        if (at >= done) masked += text.slice(done, at) + MASK;
        done = Math.max(done, at + secret.length);
      }
    }
    return masked + text.slice(done);
  }
}

/** Values that are secret only after their label, as the second `postgres` is in `postgres:postgres@localhost/postgres`. */
export class LabelledValues {
  private readonly labels = new Map<string, Set<string>>();
  private pattern: RegExp | undefined;

  add({ label, value }: FoundSecret): void {
    if (label === '') return;
    this.labels.set(value, (this.labels.get(value) ?? new Set<string>()).add(label));
    this.pattern = undefined;
  }

  has(label: string, value: string): boolean {
    return this.labels.get(value)?.has(label) ?? false;
  }

  replace(text: string, replacement: (value: string) => string): string {
    if (this.labels.size === 0) return text;
    this.pattern ??= this.compile();
    return text.replace(this.pattern, (value, at: number) => {
      const before = text.slice(Math.max(at - MAX_LABEL_LENGTH, 0), at);
      const upToLabel = before.replace(AFTER_LABEL, '');
      const precedes = (label: string): boolean =>
        upToLabel.endsWith(label) &&
        (upToLabel !== before || label.startsWith('-')) &&
        !/[A-Za-z\d]/.test(upToLabel.charAt(upToLabel.length - label.length - 1));
      return [...(this.labels.get(value) ?? [])].some(precedes) ? replacement(value) : value;
    });
  }

  private compile(): RegExp {
    const longestFirst = [...this.labels.keys()].sort((a, b) => b.length - a.length);
    const choices = longestFirst.map((value) => value.replace(/[^\w ]/g, '\\$&'));
    return new RegExp(`(?:${choices.join('|')})(?![A-Za-z\\d])`, 'g');
  }
}
