import type { Symptom } from '../../core/diagnosis.ts';
import type { ServerAddress } from './address.ts';
import type { CookieJar } from './cookies.ts';
import type { Network } from './network.ts';
import { discard, type HeaderMap, type HttpReply, type HttpRequest, sendRequest } from './request.ts';

/** One try with the stored token, one with another process's successor to it, and one with our own. */
const MAX_TRIES = 3;

interface EndpointRequest extends Omit<HttpRequest, 'url'> {
  url?: URL;
  /** Whether a 401 is the request's answer. The token is renewed all the same, but for later requests only. */
  isAnswer?(reply: HttpReply): Promise<boolean>;
}

/** What a request can be sent with. */
export interface Credential<Token = { accessToken: string; refreshToken?: string }> {
  login?: Token;
  /** Set where a renewal has been tried for this request. */
  renewal?: 'done' | 'failed';
  problem?: string;
}

export interface Authorization {
  bearer: {
    current(): Promise<Credential>;
    renew(stale: NonNullable<Credential['login']>): Promise<Credential>;
    settled(): Promise<unknown>;
  };
  /** The command that logs in, asking for this scope. */
  loginCommand(scope: string | undefined): string;
}

/** The scope that a 403 says is missing. */
function missingScope({ 'www-authenticate': challenge = '' }: HeaderMap): string | undefined {
  const [, quoted, bare] = /[\s,]scope=(?:"([ -~]{1,1000}?)"|([!-+\--~]{1,1000}))/.exec(challenge) ?? [];
  return challenge.includes('insufficient_scope') ? (quoted ?? bare) : undefined;
}

function adviceOn({ status, headers }: HttpReply, credential: Credential, { loginCommand }: Authorization): Symptom {
  const scope = missingScope(headers);
  if (status !== 401 && scope === undefined) return {};
  return {
    hasRefreshToken: credential.renewal === 'failed',
    loginCommand: loginCommand(scope),
    loginProblem: credential.problem,
  };
}

/** Requests to one server, with its configured headers, its cookies and its login. */
export class Endpoint {
  private loggedIn = false;

  constructor(
    private readonly address: ServerAddress,
    private readonly network: Network,
    private readonly cookies?: CookieJar,
    private readonly authorization?: Authorization,
  ) {}

  async request(request: EndpointRequest): Promise<HttpReply> {
    const { authorization } = this;
    if (!authorization) return this.send(request, {});
    let credential = await authorization.bearer.current();
    // A cookie may stand for the login, and must not outlast it.
    if (this.loggedIn && !credential.login && !credential.problem) this.cookies?.clear();
    this.loggedIn = credential.login !== undefined;
    for (let tries = 1; ; tries++) {
      const { login, renewal } = credential;
      const reply = await this.send(request, login ? { authorization: `Bearer ${login.accessToken}` } : {});
      const isAnswer = reply.status === 401 && (await request.isAnswer?.(reply));
      if (reply.status === 401 && !isAnswer && request.delivery) request.delivery.mayHaveRun = false;
      // Saying goodbye is not worth a renewal.
      const renewable = reply.status === 401 && !renewal && tries < MAX_TRIES && request.method !== 'DELETE';
      if (renewable && login) credential = await authorization.bearer.renew(login);
      if (isAnswer || credential.login?.accessToken === login?.accessToken) {
        return { ...reply, advice: adviceOn(reply, credential, authorization) };
      }
      discard(reply);
    }
  }

  async close(): Promise<void> {
    await this.authorization?.bearer.settled();
    await this.network.close();
  }

  private send(request: EndpointRequest, login: HeaderMap): Promise<HttpReply> {
    const { url, headers } = this.address;
    return sendRequest(this.network, {
      ...request,
      url: request.url ?? url,
      cookies: this.cookies,
      headers: { 'user-agent': 'mcp-manager', 'accept-encoding': 'identity', ...headers, ...login, ...request.headers },
    });
  }
}
