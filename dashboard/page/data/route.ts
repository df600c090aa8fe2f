import type { StatusRow } from '../../../src/operations/supervision/status.ts';
import { Store, useStore } from '../base/store.ts';

export interface Route {
  page: string;
  query: URLSearchParams;
}

function currentRoute(): Route {
  const [, page = '', query = ''] = /^#\/(\w*)\??(.*)$/.exec(location.hash) ?? [];
  return { page, query: new URLSearchParams(query) };
}

export const route = new Store(currentRoute());
addEventListener('hashchange', () => route.set(currentRoute()));

/** Resolves once that page is shown. Going there closes every dialog, so a new one must wait for this. */
export async function goTo(page: string): Promise<void> {
  if (route.value.page === page) return;
  location.hash = `#/${page}`;
  await new Promise((resolve) => addEventListener('hashchange', resolve, { once: true }));
}

const queryEdits = new Store(0);

/** A filter, sort or tab that lives in the address, so that Back, a reload and a link keep it. Unset is ''. */
export function useQuery(name: string): [string, (value: string) => void] {
  const { query } = useStore(route);
  useStore(queryEdits);
  const set = (value: string): void => {
    // `route` is not set anew, as that would mean another page.
    const { page, query: edited } = route.value;
    if (value === '') edited.delete(name);
    else edited.set(name, value);
    history.replaceState(history.state, '', `#/${page}${queryString(Object.fromEntries(edited))}`);
    queryEdits.set(queryEdits.value + 1);
  };
  return [query.get(name) ?? '', set];
}

/** Without what is null or undefined. */
export function queryString(values: object): string {
  const given = Object.entries(values).filter(([, value]) => value !== null && value !== undefined);
  return given.length === 0 ? '' : `?${new URLSearchParams(given)}`;
}

export function serverLink({ name, client, project, relay, clientPid }: Partial<StatusRow>): string {
  return `#/server${queryString({ name, client, project, relay, clientPid: relay ? null : clientPid })}`;
}
