import { stringAt, tryParseJson } from '../../core/json.ts';
import type { Environment } from '../../core/servers.ts';
import type { Repository } from '../repository.ts';
import { addressOf, type JsonClient } from './json-client.ts';
import { LookupFailure, type Metadata } from './metadata.ts';

const DEFAULT_API = 'https://api.github.com';

async function packageNameIn(file: Promise<unknown>): Promise<string | undefined> {
  try {
    const manifest = tryParseJson(Buffer.from(stringAt(await file, 'content') ?? '', 'base64').toString());
    return stringAt(manifest, 'name');
  } catch (error) {
    // Many repositories have none, and what is known of the repository stands without it.
    if (error instanceof LookupFailure) return undefined;
    throw error;
  }
}

export async function lookUpRepository(
  http: JsonClient,
  env: Environment,
  { name, ref, folder }: Repository,
): Promise<Metadata> {
  const token = env.GITHUB_TOKEN?.trim();
  const headers = { accept: 'application/vnd.github+json', ...(token && { authorization: `Bearer ${token}` }) };
  const at = (path: string): URL =>
    addressOf(env.GITHUB_API_URL || DEFAULT_API, `repos/${name}${path}`, 'GITHUB_API_URL');
  const repository = await http.get(at(''), `repository ${name}`, headers);
  const manifest = at(`/contents/${[...folder.split('/').filter(Boolean), 'package.json'].join('/')}`);
  if (ref !== undefined) manifest.searchParams.set('ref', ref);
  return {
    source: 'github',
    name: stringAt(repository, 'full_name') ?? name,
    description: stringAt(repository, 'description'),
    license: stringAt(repository, 'license', 'spdx_id'),
    repository: stringAt(repository, 'html_url'),
    updated: stringAt(repository, 'pushed_at'),
    deprecated: repository.archived === true ? 'The repository is archived.' : undefined,
    stars: typeof repository.stargazers_count === 'number' ? repository.stargazers_count : undefined,
    packageName: await packageNameIn(http.get(manifest, 'package.json', headers)),
    targets: [],
  };
}
