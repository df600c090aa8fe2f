import type { JsonPath } from '../../src/core/json.ts';
import type { Span } from '../../src/core/json-spans.ts';
import type { Splice } from './text.ts';

/** A new key with its value, or a new array item with its index. */
export type Addition = readonly [step: string | number, value: unknown];

/** Where the values lie in one text, and how that format spells a change to them. It proposes; it never checks. */
export interface Layout {
  readonly text: string;
  /** Undefined where the value is not one run of text, as with a TOML table. */
  sourceAt(path: JsonPath): string | undefined;
  /** A stretch of text that holds the value and the comments on its lines, if it is written out here. */
  spanOf(path: JsonPath): Span | undefined;
  /** Empty where the value has no one place to be replaced in. */
  replace(path: JsonPath, value: unknown): Splice[];
  /** Adds neighbouring members to the map or array at `parent`. */
  add(parent: JsonPath, additions: readonly Addition[]): Splice[];
  /** Removes the member at `path`, or `count` array items from there on. */
  drop(path: JsonPath, count: number): Splice[];
  /** The value at `path` as a text of its own, in the style of this one, where the format allows that. */
  within?(path: JsonPath): Layout;
  /** Gives a text without any value its first one. */
  begin(value: unknown): Splice[];
  /** Parses a text that differs from this one within `changed`: all of it, or the value at `scope`, above `path`. */
  after(text: string, changed: Span, path: JsonPath): { layout: Layout; scope: JsonPath; value: unknown };
}

export interface Format {
  /** Plain JSON data, or undefined where the text holds no value. */
  parse(text: string): unknown;
  /** The same data, with where it lies. */
  open(text: string): { value: unknown; layout: Layout };
}
