import { UserError } from '../../core/errors.ts';
import type { Machine } from '../../core/machine.ts';
import { npmSpec } from '../../packages/spec.ts';
import { networkOf, type RegistrySettings, readNpmSettings } from '../npm-settings.ts';
import { githubRepository } from '../repository.ts';
import { lookUpRepository } from './github.ts';
import { JsonClient } from './json-client.ts';
import { lookUpRegistered, type Registered, searchRegistry } from './mcp-registry.ts';
import { type FailureKind, LookupFailure, type Metadata } from './metadata.ts';
import { lookUpNpm } from './npm.ts';
import { isRegistryName } from './server-json.ts';

export interface Miss {
  query: string;
  kind: FailureKind;
  message: string;
}

export interface SearchResult {
  found: Metadata[];
  /** There are more than were asked for. */
  more: boolean;
  /** What cut the search short. */
  miss?: Miss;
}

function missOf(query: string, error: unknown): Miss {
  if (!(error instanceof UserError)) throw error;
  return { query, kind: error instanceof LookupFailure ? error.kind : 'refused', message: error.message };
}

/** Looks up metadata wherever a name points. It downloads and runs nothing. Close it after use. */
export class RegistryLookup {
  private readonly http: JsonClient;
  private npm: Promise<{ settings: RegistrySettings; http: JsonClient }> | undefined;

  constructor(
    private readonly machine: Machine,
    private readonly announce: (request: string) => void,
  ) {
    this.http = new JsonClient(machine.env, announce);
  }

  async lookUp(query: string): Promise<Metadata | Miss> {
    return this.route(query).catch((error: unknown) => missOf(query, error));
  }

  registered(name: string, version?: string): Promise<Registered> {
    return lookUpRegistered(this.http, this.machine.env, name, version);
  }

  async search(text: string, limit: number): Promise<SearchResult> {
    const found = new Map<string, Metadata>();
    try {
      for await (const server of searchRegistry(this.http, this.machine.env, text)) {
        if (found.size === limit) return { found: [...found.values()], more: true };
        found.set(server.name, server);
      }
      return { found: [...found.values()], more: false };
    } catch (error) {
      return { found: [...found.values()], more: false, miss: missOf(text, error) };
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.http.close(), this.npm?.then(({ http }) => http.close())]);
  }

  private async route(query: string): Promise<Metadata> {
    const { env } = this.machine;
    const repository = githubRepository(/^[\w-]+\/[\w.-]+$/.test(query) ? `github:${query}` : query);
    if (repository) return lookUpRepository(this.http, env, repository);
    if (isRegistryName(query)) return (await this.registered(query)).metadata;
    if (/^(?:uvx|pypi):/.test(query)) throw new LookupFailure('unsupported', 'Python packages are not looked up.');
    const target = npmSpec(query.replace(/^npm:/, ''));
    if (!target) throw new LookupFailure('invalid', 'It is no npm name, GitHub repository or MCP registry name.');
    this.npm ??= readNpmSettings(this.machine).then((settings) => ({
      settings,
      http: new JsonClient(networkOf(settings, env), this.announce),
    }));
    const { http, settings } = await this.npm;
    return lookUpNpm(http, settings, target);
  }
}
