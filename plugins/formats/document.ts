import { type JsonPath, valueAt } from '../../src/core/json.ts';
import { withoutBom } from '../../src/core/text.ts';
import {
  attempt,
  type Draft,
  existingDepth,
  insertItems,
  insertNear,
  remove,
  removeItems,
  set,
  withEmptyParentsGone,
} from './draft.ts';
import { ANCHORS, type Hunk, reversed } from './hunks.ts';
import type { Format, Outline } from './layout.ts';
import { isEmpty, Verbatim, withItemAnywhere, withValue } from './values.ts';

/** What it takes to reverse one edit. It is plain data, and may hold secrets. */
export interface Reversal {
  path: JsonPath;
  /** How many steps of the path existed. The edit made the rest. */
  depth: number;
  /** The value that was there, and its source where that is one run of text. */
  value?: unknown;
  source?: string;
  hunks: readonly Hunk[];
  /** The value was taken out of a list, so the path now leads to the item after it. */
  wasItem?: true;
}

/** What the data may be once an edit is taken back. */
function withValueBack(root: unknown, { path, depth, value }: Reversal): unknown[] {
  const restored = withEmptyParentsGone(withValue(root, path, value), path, depth).at(-1);
  const parent = path.slice(0, Math.max(depth, 0));
  // An empty parent may have been null before.
  return isEmpty(valueAt(restored, ...parent)) ? [restored, withValue(restored, parent, null)] : [restored];
}

/** A config file's text under edit. An edit either gives exactly the expected data or throws and changes nothing. */
export class ConfigDocument {
  private readonly bom: string;
  private draft: Draft;

  constructor(
    private readonly format: Format,
    text: string,
  ) {
    const body = withoutBom(text);
    this.bom = text.slice(0, text.length - body.length);
    this.draft = { ...format.open(body), hunks: [] };
  }

  get text(): string {
    return this.bom + this.draft.layout.text;
  }

  get value(): unknown {
    return this.draft.value;
  }

  /** Another document in the same format. */
  withText(text: string): ConfigDocument {
    return new ConfigDocument(this.format, text);
  }

  /** Its offsets leave out the BOM. */
  outline(): Outline {
    return this.draft.layout.outline();
  }

  /** The value at `path` with its spelling, where it is one run of text. */
  verbatim(path: JsonPath): Verbatim | undefined {
    const value = valueAt(this.value, ...path);
    const source = value === undefined ? undefined : structuredClone(this.draft.layout.sourceAt(path));
    return source === undefined ? undefined : new Verbatim(value, source);
  }

  /** Creates missing parents. Where a map or list is there already, only the members that differ change. */
  set(path: JsonPath, value: unknown): Reversal {
    return this.record(path, set(this.draft, path, value));
  }

  remove(path: JsonPath): Reversal {
    const step = path.at(-1);
    const isItem = typeof step === 'number' && valueAt(this.value, ...path) !== undefined;
    if (!isItem) return this.record(path, remove(this.draft, path));
    return { ...this.record(path, removeItems(this.draft, path.slice(0, -1), step, 1)), wasItem: true };
  }

  /** Creates the list where there is none. */
  insertItems(path: JsonPath, index: number, items: readonly unknown[]): Reversal {
    const absent = (valueAt(this.value, ...path) ?? null) === null;
    return absent ? this.set(path, items) : this.record(path, insertItems(this.draft, path, index, items));
  }

  removeItems(path: JsonPath, index: number, count: number): Reversal {
    return this.record(path, removeItems(this.draft, path, index, count));
  }

  /** Puts back the value that an edit changed, with its bytes and comments, whatever has changed elsewhere since. */
  revert(reversal: Reversal): void {
    if (reversal.hunks.length === 0) return;
    this.draft = { ...(this.revertInPlace(reversal) ?? this.revertByValue(reversal)), hunks: [] };
  }

  /** Makes all of the edits or none. */
  atomically<T>(edits: () => T): T {
    const before = this.draft;
    try {
      return edits();
    } catch (error) {
      this.draft = before;
      throw error;
    }
  }

  private record(path: JsonPath, next: Draft): Reversal {
    const depth = existingDepth(this.value, path);
    const value = valueAt(this.value, ...path);
    const source = next.hunks.length > 0 ? this.verbatim(path)?.source : undefined;
    this.draft = { ...next, hunks: [] };
    return { path, depth, value, source, hunks: next.hunks };
  }

  private revertInPlace(reversal: Reversal): Draft | undefined {
    const { path, value, hunks, wasItem } = reversal;
    const expected = wasItem ? withItemAnywhere(this.value, path, value) : withValueBack(this.value, reversal);
    for (const anchor of ANCHORS) {
      const splice = reversed(this.draft.layout.text, hunks, anchor);
      const draft = splice && attempt(this.draft, path, [splice], expected);
      if (draft) return draft;
    }
    return undefined;
  }

  /** For when the surroundings have changed on both sides. */
  private revertByValue({ path, depth, value, source, hunks, wasItem }: Reversal): Draft {
    const spelled = source === undefined ? value : new Verbatim(value, source);
    let draft = (wasItem ? insertNear : set)(this.draft, path, spelled);
    for (let length = path.length - 1; length > Math.max(depth, 0); length--) {
      const parent = path.slice(0, length);
      if (isEmpty(valueAt(draft.value, ...parent))) draft = remove(draft, parent);
    }
    const [added, ...others] = draft.hunks;
    if (source !== undefined || added?.removed !== '' || others.length > 0) return draft;
    // Whole lines were removed. They keep their comments if they fit where the bare value would go.
    const text = hunks.reduce((lines, { removed }) => removed + lines, '');
    return attempt(this.draft, path, [{ start: added.offset, end: added.offset, text }], [draft.value]) ?? draft;
  }
}
