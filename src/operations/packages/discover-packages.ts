import { redactorFor } from '../../config/secrets-redactor.ts';
import type { FileProblem } from '../../core/client-entries.ts';
import { mapConcurrently } from '../../core/concurrency.ts';
import { UsageError } from '../../core/errors.ts';
import type { Metadata } from '../../inspect/lookup/metadata.ts';
import type { Miss, RegistryLookup } from '../../inspect/lookup/registry-lookup.ts';
import { labelOf } from '../../inspect/target.ts';
import type { Context } from '../../servers/context.ts';
import { loadServers } from '../../servers/load.ts';
import { configuredPackages } from './configured-packages.ts';

const MAX_LOOKUPS = 500;
export const USUAL_SEARCH_LIMIT = 30;

export interface Findings {
  /** False where something could not be looked up. */
  ok: boolean;
  packages: (Metadata & { usedBy?: string[] })[];
  misses: Miss[];
  /** A search has more results than were asked for. */
  more: boolean;
  /** Every request that was sent. */
  requests: string[];
  problems: FileProblem[];
}

type Found = Pick<Findings, 'packages' | 'misses'> & Partial<Findings>;

/** Each request is shown as progress, and added to `requests`. */
export async function usingLookup<T>(
  context: Context,
  use: (lookup: RegistryLookup) => Promise<T>,
  requests: string[] = [],
): Promise<T> {
  const { RegistryLookup } = await import('../../inspect/lookup/registry-lookup.ts');
  const redactor = redactorFor(context);
  const lookup = new RegistryLookup(context, (request) => {
    requests.push(request);
    context.progress(redactor.text(request));
  });
  return use(lookup).finally(() => lookup.close());
}

async function withLookup(context: Context, find: (lookup: RegistryLookup) => Promise<Found>): Promise<Findings> {
  const requests: string[] = [];
  const found = await usingLookup(context, find, requests);
  return redactorFor(context).data({ ok: found.misses.length === 0, more: false, problems: [], ...found, requests });
}

/** `queries` maps each to the servers that use it, where that is known. */
function lookUpAll(context: Context, queries: ReadonlyMap<string, string[] | undefined>): Promise<Findings> {
  if (queries.size > MAX_LOOKUPS) {
    throw new UsageError(`That is ${queries.size} names, and the limit is ${MAX_LOOKUPS} at a time.`);
  }
  return withLookup(context, async (lookup) => {
    const results = await mapConcurrently([...queries], async ([query, usedBy]) => ({
      usedBy,
      ...(await lookup.lookUp(query)),
    }));
    return {
      packages: results.filter((result) => 'source' in result),
      misses: results.filter((result) => 'query' in result),
    };
  });
}

/** Metadata for npm names, GitHub repositories and MCP registry names. Nothing is downloaded or run. */
export async function lookUpPackages(context: Context, names: readonly string[]): Promise<Findings> {
  return lookUpAll(context, new Map(names.map((name) => [name.trim(), undefined])));
}

/** Metadata for the packages that the user's servers run. */
export async function lookUpConfigured(context: Context): Promise<Findings> {
  const { servers, problems } = await loadServers(context);
  const queries = new Map(configuredPackages(servers).map(({ target, usedBy }) => [labelOf(target), usedBy]));
  const findings = await lookUpAll(context, queries);
  // Having a Python server is no failure.
  return { ...findings, ok: findings.misses.every(({ kind }) => kind === 'unsupported'), problems };
}

/** The servers in the official MCP registry whose name contains `text`. */
export async function searchServers(context: Context, text: string, limit = USUAL_SEARCH_LIMIT): Promise<Findings> {
  if (text.trim() === '') throw new UsageError('Give some text to search for.');
  return withLookup(context, async (lookup) => {
    const { found, more, miss } = await lookup.search(text.trim(), limit);
    return { packages: found, misses: miss ? [miss] : [], more };
  });
}
