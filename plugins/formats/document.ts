import { type JsonPath, valueAt } from '../../src/core/json.ts';
import type { Span } from '../../src/core/json-spans.ts';
import { withoutBom } from '../../src/core/text.ts';
import { accept, attempt, type Draft, draftOf, locate, replacing, StaleLayout, verified } from './draft.ts';
import { existingDepth, insertItems, insertNear, remove, removeItems, set, withEmptyParentsGone } from './edits.ts';
import { ANCHORS, reversed } from './hunks.ts';
import type { Format } from './layout.ts';
import type { Reversal } from './reversal.ts';
import { insertion } from './text.ts';
import { isEmpty, Verbatim, withItemAnywhere, withValue } from './values.ts';

/** What the data may be once an edit is taken back. */
function withValueBack(root: unknown, { path, depth, value }: Reversal): unknown[] {
  const restored = withEmptyParentsGone(withValue(root, path, value), path, depth).at(-1);
  const parent = path.slice(0, Math.max(depth, 0));
  // An empty parent may have been null before.
  return isEmpty(valueAt(restored, ...parent)) ? [restored, withValue(restored, parent, null)] : [restored];
}

/** In a batch an item goes back to its index. Otherwise it may turn up anywhere, since the list may have changed. */
function withItemBack({ value: root, pending }: Draft, { path, value }: Reversal): unknown[] {
  if (!pending) return withItemAnywhere(root, path, value);
  const list = valueAt(root, ...path.slice(0, -1));
  if (!Array.isArray(list)) throw new StaleLayout();
  return [withValue(root, path.slice(0, -1), list.toSpliced(Number(path.at(-1)), 0, value))];
}

/** Roughly where the text has the value at `path`, or the nearest one above it. */
function spanAround(draft: Draft, path: JsonPath): Span {
  const { layout, text } = draft;
  const span = path.length === 0 ? undefined : layout.spanOf(path);
  const [start, end] = span ? [span.start, span.end].map((at) => text.offsetOf({ start: at, end: at })) : [];
  if (start !== undefined && end !== undefined) return { start, end };
  return path.length === 0 ? { start: 0, end: text.length } : spanAround(draft, path.slice(0, -1));
}

/** A config file's text under edit. An edit either gives exactly the expected data or throws and changes nothing. */
export class ConfigDocument {
  private readonly bom: string;
  private draft: Draft;

  constructor(format: Format, text: string) {
    const body = withoutBom(text);
    this.bom = text.slice(0, text.length - body.length);
    const { layout, value } = format.open(body);
    this.draft = draftOf(layout, value);
  }

  get text(): string {
    return this.bom + this.draft.text.slice();
  }

  get value(): unknown {
    return this.draft.value;
  }

  /** The value at `path` with its spelling, where it is one run of text. */
  verbatim(path: JsonPath): Verbatim | undefined {
    const value = valueAt(this.value, ...path);
    if (value === undefined) return undefined;
    const source = structuredClone(this.draft.layout.sourceAt(locate(this.draft, path)));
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

  /**
   * Calls `edit` for each item in turn, but takes their splices from one parse and verifies them together.
   * An item that cannot join a batch is edited alone, so `edit` may run more than once for it.
   */
  editEach<Item, Result>(items: readonly Item[], edit: (item: Item) => Result): Result[] {
    const results: Result[] = [];
    let size = items.length;
    while (results.length < items.length) {
      const batch = items.slice(results.length, results.length + size);
      const done = batch.length > 1 ? this.editTogether(batch, edit) : [];
      if (done) for (const result of done.length > 0 ? done : batch.slice(0, 1).map(edit)) results.push(result);
      // Halving finds the item that spoils a batch.
      size = done ? Math.min(size * 2, items.length) : Math.ceil(batch.length / 2);
    }
    return results;
  }

  /** Edits as many of the first items as one parse serves. Undefined, with none edited, where the result is wrong. */
  private editTogether<Item, Result>(items: readonly Item[], edit: (item: Item) => Result): Result[] | undefined {
    const before = this.draft;
    const results: Result[] = [];
    this.draft = { ...before, pending: [] };
    try {
      for (const item of items) results.push(this.atomically(() => edit(item)));
    } catch (error) {
      if (!(error instanceof StaleLayout)) {
        this.draft = before;
        throw error;
      }
    }
    const [first] = this.draft.pending ?? [];
    const after = first ? verified(this.draft, first.path, [this.value]) : before;
    this.draft = after ?? before;
    return after && results;
  }

  private record(path: JsonPath, next: Draft): Reversal {
    const depth = existingDepth(this.value, path);
    const value = valueAt(this.value, ...path);
    const source = next.hunks.length > 0 ? this.sourceIfKnown(path) : undefined;
    this.draft = { ...next, hunks: [] };
    return { path, depth, value, source, hunks: next.hunks };
  }

  /** A value that this batch has changed before has its spelling in that earlier reversal. */
  private sourceIfKnown(path: JsonPath): string | undefined {
    try {
      return this.verbatim(path)?.source;
    } catch (error) {
      if (error instanceof StaleLayout) return undefined;
      throw error;
    }
  }

  private revertInPlace(reversal: Reversal): Draft | undefined {
    const { path, depth, hunks, wasItem } = reversal;
    const expected = wasItem ? withItemBack(this.draft, reversal) : withValueBack(this.value, reversal);
    const likely = spanAround(this.draft, wasItem ? path.slice(0, -1) : path);
    const staysInPlace = !wasItem && depth === path.length && valueAt(this.value, ...path) !== undefined;
    const change = replacing(staysInPlace ? path : path.slice(0, Math.max(Math.min(depth, path.length - 1), 0)));
    for (const anchor of ANCHORS) {
      const text = reversed(this.draft.text, hunks, anchor, likely);
      const draft = text && accept({ ...this.draft, text }, change, expected);
      if (draft) return draft;
    }
    return undefined;
  }

  /** For when the surroundings have changed on both sides. */
  private revertByValue({ path, depth, value, source, hunks, wasItem }: Reversal): Draft {
    if (this.draft.pending) throw new StaleLayout();
    const original = source === undefined ? value : new Verbatim(value, source);
    let draft = (wasItem ? insertNear : set)(this.draft, path, original);
    for (let length = path.length - 1; length > Math.max(depth, 0); length--) {
      const parent = path.slice(0, length);
      if (isEmpty(valueAt(draft.value, ...parent))) draft = remove(draft, parent);
    }
    const [added, ...others] = draft.hunks;
    if (source !== undefined || added?.removed !== '' || others.length > 0) return draft;
    // Whole lines were removed. They keep their comments if they fit where the bare value would go.
    const text = hunks.reduce((lines, { removed }) => removed + lines, '');
    return attempt(this.draft, replacing(path), [insertion(added.offset, text)], [draft.value]) ?? draft;
  }
}
