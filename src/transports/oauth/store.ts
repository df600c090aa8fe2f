import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { AuthorizationServerMetadata, OAuthClientInformation, OAuthTokens } from '@modelcontextprotocol/client';
import { shortHash } from '../../core/hash.ts';
import { number, optional, stored, text, unchecked } from '../../core/schema.ts';
import { withOwnLock } from '../../system/locks.ts';
import { readVersioned, writeVersioned } from '../../system/versioned-file.ts';

const VERSION = 1;
const FOLDER = 'logins';

export interface Tokens {
  accessToken: string;
  refreshToken?: string;
  /** Milliseconds since 1970, a little before the access token expires. */
  renewAt?: number;
  expiresAt?: number;
}

/** Tokens, and all that it takes to renew them at the server that issued them. */
export interface Login extends Tokens {
  name: string;
  scope?: string;
  /** Absent from some older logins. A renewal names what the grant named, or the issuer may refuse it. */
  resource?: string;
  issuer: string;
  metadata?: AuthorizationServerMetadata;
  client: OAuthClientInformation;
}

const LOGIN = stored<Login>({
  accessToken: text,
  refreshToken: optional(text),
  renewAt: optional(number),
  expiresAt: optional(number),
  name: text,
  scope: optional(text),
  resource: optional(text),
  issuer: text,
  metadata: unchecked(),
  client: stored({ client_id: text }),
});

const MAX_MARGIN_S = 30;

export function tokensOf({ access_token, refresh_token, expires_in }: OAuthTokens): Tokens {
  const after = (seconds: number): number => Math.round(Date.now() + seconds * 1000);
  const renewAt = expires_in ? after(expires_in - Math.min(MAX_MARGIN_S, expires_in / 10)) : undefined;
  const expiresAt = expires_in ? after(expires_in) : undefined;
  return { accessToken: access_token, refreshToken: refresh_token, renewAt, expiresAt };
}

export function secretsOf({ accessToken, refreshToken, client }: Login): string[] {
  return [accessToken, refreshToken, client.client_secret].filter((secret) => secret !== undefined);
}

/** One login on disk. It has a folder to itself, so a slow renewal holds up no other server. */
export class LoginStore {
  private readonly file: string;

  private constructor(private readonly folder: string) {
    this.file = join(folder, 'login.json');
  }

  /** The URL keeps a token from any other server, and the name lets one server be used with two accounts. */
  static of(stateDir: string, name: string, url: URL): LoginStore {
    return new LoginStore(join(stateDir, FOLDER, `${shortHash(name)}-${shortHash(url.href)}`));
  }

  static named(stateDir: string, name: string): LoginStore[] {
    const parent = join(stateDir, FOLDER);
    const folders = existsSync(parent) ? readdirSync(parent) : [];
    const ofName = folders.filter((folder) => folder.startsWith(shortHash(name)));
    return ofName.map((folder) => new LoginStore(join(parent, folder))).filter((store) => store.exists());
  }

  exists(): boolean {
    return existsSync(this.file);
  }

  read(): Login | undefined {
    return this.exists() ? readVersioned(this.file, VERSION, LOGIN) : undefined;
  }

  write(login: Login): void {
    writeVersioned(this.file, VERSION, login);
  }

  remove(): void {
    rmSync(this.file, { force: true });
  }

  /** Runs `work` while no other process changes this login. */
  locked<T>(work: () => T | Promise<T>): Promise<T> {
    return withOwnLock(this.folder, work);
  }
}
