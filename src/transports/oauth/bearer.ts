import { codeOf, messageOf } from '../../core/errors.ts';
import type { Network } from '../net/network.ts';
import { oauthFetch, reasonOf } from './fetch.ts';
import { type Login, type LoginStore, secretsOf, tokensOf } from './store.ts';

/** With these an authorization server says that the refresh token is dead. Anything else may pass. */
const FINAL_ERRORS = ['invalid_grant', 'invalid_client', 'unauthorized_client'];
/** After a failed renewal, a token that is due is used as it is for this long. */
const EARLY_RETRY_MS = 5000;
/** Allowed for a request to reach the server before its token expires. */
const TRAVEL_MS = 5000;

/** What a request can be sent with. */
export interface Credential {
  login?: Login;
  /** Set where a renewal has been tried for this request. */
  renewal?: 'done' | 'failed';
  problem?: string;
}

/** The access token of one login. It is read for each request, as any process may renew or remove it. */
export class Bearer {
  private renewing: Promise<Credential> | undefined;
  private failedAt = Number.NEGATIVE_INFINITY;
  private reported: string | undefined;

  constructor(
    private readonly store: LoginStore,
    private readonly network: Network,
    private readonly onSecret: (secret: string) => void,
  ) {}

  async current(): Promise<Credential> {
    try {
      const login = this.read();
      const due = login?.refreshToken !== undefined && Date.now() >= (login.renewAt ?? Number.POSITIVE_INFINITY);
      if (!due || performance.now() - this.failedAt <= EARLY_RETRY_MS) return { login };
      const renewal = this.renew(login);
      // While the token still holds, a slow issuer delays no request.
      return Date.now() + TRAVEL_MS < (login.expiresAt ?? 0) ? { login } : await renewal;
    } catch (error) {
      return { problem: messageOf(error) };
    }
  }

  /** A successor to `stale`: another process's if there is one by now, else a new one. It never rejects. */
  renew(stale: Login): Promise<Credential> {
    // Many issuers void a login whose refresh token is used twice.
    this.renewing ??= this.store
      .locked(() => this.renewAlone(stale))
      .catch((error): Credential => {
        this.failedAt = performance.now();
        return { login: stale, renewal: 'failed', problem: `The login could not be renewed: ${reasonOf(error)}.` };
      })
      .finally(() => {
        this.renewing = undefined;
      });
    return this.renewing;
  }

  /** A renewal must not be cut off: the old refresh token may be spent, and the new one not yet stored. */
  async settled(): Promise<void> {
    await this.renewing;
  }

  private read(): Login | undefined {
    const login = this.store.read();
    if (login && login.accessToken !== this.reported) for (const secret of secretsOf(login)) this.onSecret(secret);
    this.reported = login?.accessToken;
    return login;
  }

  private async renewAlone(stale: Login): Promise<Credential> {
    const login = this.read();
    if (login?.accessToken !== stale.accessToken) return { login };
    const { issuer, metadata, client, refreshToken, resource } = login;
    if (refreshToken === undefined) return { login, renewal: 'done' };
    const { refreshAuthorization } = await import('@modelcontextprotocol/client');
    try {
      const fetchFn = oauthFetch(this.network);
      const request = { metadata, clientInformation: client, refreshToken, resource, fetchFn };
      this.store.write({ ...login, ...tokensOf(await refreshAuthorization(issuer, request)) });
      return { login: this.read(), renewal: 'done' };
    } catch (error) {
      const code = codeOf(error) ?? '';
      if (!FINAL_ERRORS.includes(code)) throw error;
      this.store.write({ ...login, refreshToken: undefined });
      return { login, renewal: 'done', problem: `The login has run out (${code}).` };
    }
  }
}
