import { isObject, mapValues } from '../json.ts';
import type { FoundSecret } from './entries.ts';
import { MASK } from './harmless.ts';
import { isDistinctive, KnownValues, LabelledValues } from './known-values.ts';

const FRAGMENT = 6;

const fragmentsOf = (text: string): string[] =>
  Array.from({ length: text.length - FRAGMENT + 1 }, (_, at) => text.slice(at, at + FRAGMENT));

/** Masks these values and no others, for stored files that must stay true in all else. */
export class Eraser {
  private readonly known = new KnownValues();
  private readonly labelled = new LabelledValues();
  private readonly fragments: ReadonlySet<string>;

  /** `findings` give the labels of the values that are not known without one. */
  constructor(values: ReadonlySet<string>, findings: readonly FoundSecret[], isKnownAlone = isDistinctive) {
    for (const value of values) if (isKnownAlone(value)) this.known.add(value);
    for (const finding of findings) if (values.has(finding.value)) this.labelled.add(finding);
    this.fragments = new Set([...values].filter(isDistinctive).flatMap(fragmentsOf));
  }

  text(text: string): string {
    return this.labelled.replace(this.known.mask(text), () => MASK);
  }

  /** For text that was cut from a file, perhaps through a secret. */
  hasTraceIn(excerpt: string): boolean {
    return this.text(excerpt) !== excerpt || fragmentsOf(excerpt).some((fragment) => this.fragments.has(fragment));
  }

  data<T>(value: T, label: unknown = ''): T {
    if (typeof value === 'string') return (this.labelled.has(String(label), value) ? MASK : this.text(value)) as T;
    if (Array.isArray(value)) return value.map((item, index) => this.data(item, value[index - 1])) as T;
    if (!isObject(value)) return value;
    return mapValues(value, (item, key) => this.data(item, key)) as T;
  }
}
