import type { StatusRow } from '../../../src/operations/supervision/status.ts';
import { Store } from '../base/store.ts';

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

/** Without what is null or undefined. */
export function queryString(values: object): string {
  const given = Object.entries(values).filter(([, value]) => value !== null && value !== undefined);
  return given.length === 0 ? '' : `?${new URLSearchParams(given)}`;
}

export function serverLink({ name, client, project, relay, clientPid }: Partial<StatusRow>): string {
  return `#/server${queryString({ name, client, project, relay, clientPid: relay ? null : clientPid })}`;
}
