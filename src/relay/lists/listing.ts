import { isObject, type JsonObject, listAt, valueAt } from '../../core/json.ts';
import { memberSpans, sourceAt, spanAt } from '../../core/json-spans.ts';
import { type Message, withSource } from '../../protocol/message.ts';
import type { ListKind } from '../../protocol/methods.ts';
import { cursorAfter, type Page, type Pager } from '../../protocol/paging.ts';

// Lists are cut and joined as text, so that what remains is byte for byte what the server wrote.

export function itemsOf(response: Message, { key }: ListKind): JsonObject[] {
  return listAt(response.body, 'result', key).filter(isObject);
}

function itemSources(response: Message, { key }: ListKind): string[] {
  const text = response.bytes.toString();
  const list = spanAt(text, ['result', key]);
  return list ? [...memberSpans(text, list.start).values()].map(({ start, end }) => text.slice(start, end)) : [];
}

/** Each item's text, by its name. */
export function itemsByName(response: Message, kind: ListKind): Map<unknown, string> {
  const items = valueAt(response.body, 'result', kind.key);
  return new Map(itemSources(response, kind).map((source, index) => [valueAt(items, index, 'name'), source]));
}

/** Compared as text, since what a server lists may nest too deep for anything that recurses. */
export function haveSameItems(one: Message, other: Message, kind: ListKind): boolean {
  return itemSources(one, kind).join() === itemSources(other, kind).join();
}

export function withoutItems(response: Message, kind: ListKind, hides: (item: JsonObject) => boolean): Message {
  const hidden = listAt(response.body, 'result', kind.key).map((item) => isObject(item) && hides(item));
  if (!hidden.includes(true)) return response;
  const kept = itemSources(response, kind).filter((_source, index) => !hidden[index]);
  return withSource(response, ['result', kind.key], `[${kept.join(',')}]`);
}

export type ListPage = Page & { response: Message };

/** Undefined for an answer that holds no list. */
export function pageOf(response: Message, kind: ListKind): ListPage | undefined {
  if (!Array.isArray(valueAt(response.body, 'result', kind.key))) return undefined;
  return { response, result: response.body.result, items: itemSources(response, kind).join() };
}

/** The pages as one answer, once they are all there. */
export function wholeList({ isComplete, pages }: Pager<ListPage>, { key }: ListKind): Message | undefined {
  const last = pages.at(-1);
  if (!isComplete || !last) return undefined;
  const items = `[${pages.flatMap((page) => page.items || []).join()}]`;
  if (cursorAfter(last.result) === undefined)
    return pages.length === 1 ? last.response : withSource(last.response, ['result', key], items);
  // An empty cursor that led nowhere. A client that followed it would start the server to learn the same.
  const result = sourceAt(last.response.bytes.toString(), ['result']) ?? '';
  const members = [...memberSpans(result)]
    .filter(([name]) => name !== 'nextCursor')
    .map(([name, { start, end }]) => `${JSON.stringify(name)}:${name === key ? items : result.slice(start, end)}`);
  return withSource(last.response, ['result'], `{${members.join()}}`);
}
