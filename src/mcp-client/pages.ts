import type { JsonObject } from '../core/json.ts';
import { MAX_CONFIG_DEPTH } from '../core/limits.ts';
import type { ListKind } from '../protocol/methods.ts';
import { type Page, Pager } from '../protocol/paging.ts';
import { BadAnswer } from './failure.ts';

type ListPage = Page & { list: unknown[] };

/** Checked level by level, since what reads the items later recurses. */
function isTooDeep(items: unknown[]): boolean {
  let level = items;
  for (let depth = 0; depth < MAX_CONFIG_DEPTH && level.length > 0; depth++) {
    level = level.flatMap((value) => (typeof value === 'object' && value !== null ? Object.values(value) : []));
  }
  return level.length > 0;
}

/** Every item of a list. */
export async function allPages(
  { method, key }: ListKind,
  ask: (params: JsonObject) => Promise<JsonObject>,
): Promise<unknown[]> {
  const read = async (params: JsonObject): Promise<ListPage> => {
    const result = await ask(params);
    const list = result[key];
    if (!Array.isArray(list)) throw new BadAnswer(`The server answered ${method} without a list of ${key}.`);
    if (isTooDeep(list)) throw new BadAnswer(`The server's ${key} nest deeper than the limit of ${MAX_CONFIG_DEPTH}.`);
    return { result, list, items: JSON.stringify(list) };
  };
  const pager = new Pager<ListPage>();
  while (pager.wantsMore) {
    try {
      pager.add(await read({ ...pager.params }));
    } catch (error) {
      if (error instanceof BadAnswer) pager.add(undefined);
      if (!pager.isComplete) throw error;
    }
  }
  if (pager.fault) throw new BadAnswer(`The server's ${method} ${pager.fault}.`);
  return pager.pages.flatMap(({ list }) => list);
}
