import type { JsonPath } from '../../src/core/json.ts';
import type { Splice } from './text.ts';

/** A new key with its value, or a new array item with its index. */
export type Addition = readonly [step: string | number, value: unknown];

/** A member whose text, up to where the next one starts, can be left out. Only a link ties it to the others. */
export interface Block {
  step: string | number;
  start: number;
  inner(): Block[];
}

/** A YAML anchor, or an alias of it. */
export interface AnchorLink {
  name: string;
  offset: number;
}

/** How a text can be taken apart. Both lists are in its order. */
export interface Outline {
  /** The top level's members. */
  blocks: Block[];
  links?: AnchorLink[];
}

/** Where the values lie in one text, and how that format spells a change to them. It proposes; it never checks. */
export interface Layout {
  readonly text: string;
  /** Undefined where the value is not one run of text, as with a TOML table. */
  sourceAt(path: JsonPath): string | undefined;
  outline(): Outline;
  /** Empty where the value has no one place to be replaced in. */
  replace(path: JsonPath, value: unknown): Splice[];
  /** Adds neighbouring members to the map or array at `parent`. */
  add(parent: JsonPath, additions: readonly Addition[]): Splice[];
  /** Removes the member at `path`, or `count` array items from there on. */
  drop(path: JsonPath, count: number): Splice[];
  /** Gives a text without any value its first one. */
  begin(value: unknown): Splice[];
  /** Applies splices near `path` and parses the result: all of it, or the value at `scope` where that holds them all. */
  after(splices: readonly Splice[], path: JsonPath): { layout: Layout; scope: JsonPath; value: unknown };
}

export interface Format {
  /** Plain JSON data, or undefined where the text holds no value. */
  parse(text: string): unknown;
  /** The same data, with where it lies. */
  open(text: string): { value: unknown; layout: Layout };
}
