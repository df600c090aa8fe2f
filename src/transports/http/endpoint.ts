import { ownCommand } from '../../config/own-command.ts';
import type { Symptom } from '../../core/diagnosis.ts';
import type { ServerAddress } from '../net/address.ts';
import type { CookieJar } from '../net/cookies.ts';
import type { Network } from '../net/network.ts';
import { discard, type HeaderMap, type HttpReply, type HttpRequest, sendRequest } from '../net/request.ts';
import type { Bearer, Credential } from '../oauth/bearer.ts';
import type { PostRequest } from './post-request.ts';
import { isAnswer401 } from './refusal.ts';

/** One try with the stored token, one with another process's successor to it, and one with our own. */
const MAX_TRIES = 3;

type EndpointRequest = Omit<HttpRequest, 'url'> & { url?: URL };

/** The scope that a 403 says is missing. */
function missingScope({ 'www-authenticate': challenge = '' }: HeaderMap): string | undefined {
  const [, quoted, bare] = /[\s,]scope=(?:"([ -~]{1,1000}?)"|([!-+\--~]{1,1000}))/.exec(challenge) ?? [];
  return challenge.includes('insufficient_scope') ? (quoted ?? bare) : undefined;
}

function adviceOn({ status, headers }: HttpReply, credential: Credential, name: string): Symptom {
  const scope = missingScope(headers);
  if (status !== 401 && scope === undefined) return {};
  return {
    hasRefreshToken: credential.renewal === 'failed',
    loginCommand: ownCommand('login', name, ...(scope ? ['--scope', scope] : [])),
    loginProblem: credential.problem,
  };
}

/** Requests to one server, with its configured headers, its cookies and its login. */
export class Endpoint {
  private loggedIn = false;

  constructor(
    private readonly name: string,
    private readonly address: ServerAddress,
    private readonly network: Network,
    private readonly cookies: CookieJar,
    private readonly bearer?: Bearer,
  ) {}

  post(post: PostRequest, headers: HeaderMap, url?: URL): Promise<HttpReply> {
    return this.request({ method: 'POST', url, headers, body: post.body, signal: post.signal, delivery: post }, post);
  }

  /** Where a 401 is the answer to `post`, the token is renewed all the same, but for later requests only. */
  async request(request: EndpointRequest, post?: PostRequest): Promise<HttpReply> {
    const { bearer } = this;
    if (!bearer) return this.send(request, {});
    let credential = await bearer.current();
    // A cookie may stand for the login, and must not outlast it.
    if (this.loggedIn && !credential.login && !credential.problem) this.cookies.clear();
    this.loggedIn = credential.login !== undefined;
    for (let tries = 1; ; tries++) {
      const { login, renewal } = credential;
      const reply = await this.send(request, login ? { authorization: `Bearer ${login.accessToken}` } : {});
      const isAnswer = reply.status === 401 && post && (await isAnswer401(reply, post));
      if (reply.status === 401 && !isAnswer && request.delivery) request.delivery.mayHaveRun = false;
      // Saying goodbye is not worth a renewal.
      const renewable = reply.status === 401 && !renewal && tries < MAX_TRIES && request.method !== 'DELETE';
      if (renewable && login) credential = await bearer.renew(login);
      if (isAnswer || credential.login?.accessToken === login?.accessToken) {
        return { ...reply, advice: adviceOn(reply, credential, this.name) };
      }
      discard(reply);
    }
  }

  async close(): Promise<void> {
    await this.bearer?.settled();
    await this.network.close();
  }

  private send(request: EndpointRequest, login: HeaderMap): Promise<HttpReply> {
    const { url, headers } = this.address;
    return sendRequest(this.network, {
      ...request,
      url: request.url ?? url,
      cookies: this.cookies,
      headers: { ...headers, ...login, ...request.headers },
    });
  }
}
