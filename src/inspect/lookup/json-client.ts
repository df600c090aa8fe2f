import { setTimeout as sleep } from 'node:timers/promises';
import { isObject, type JsonObject, tryParseJson } from '../../core/json.ts';
import { MAX_MESSAGE_BYTES, MIB } from '../../core/limits.ts';
import type { Environment } from '../../core/servers.ts';
import { withoutBom } from '../../core/text.ts';
import { readBody } from '../../transports/net/bodies.ts';
import { Network } from '../../transports/net/network.ts';
import {
  discard,
  faultText,
  type HeaderMap,
  type HttpReply,
  isSuccess,
  retryAfterMs,
  sendRequest,
} from '../../transports/net/request.ts';
import { LookupFailure } from './metadata.ts';

const ANSWER_MS = 20_000;
const RETRIES = 2;
const USUAL_PAUSE_S = 1;
const MAX_PAUSE_S = 5;

/** `path` under an API's base URL, which may itself have a path. `setting` is where the base came from. */
export function addressOf(base: string, path: string, setting: string): URL {
  if (!/^https?:\/\//i.test(base) || !URL.canParse(base)) {
    throw new LookupFailure('invalid', `${setting} must be an http:// or https:// URL.`);
  }
  const { origin, pathname } = new URL(base);
  return new URL(`${origin}${pathname.replace(/\/$/, '')}/${path}`);
}

/** GitHub says so with a 403 too. */
function isRateLimited({ status, headers }: HttpReply): boolean {
  return status === 429 || (status === 403 && (headers['x-ratelimit-remaining'] === '0' || 'retry-after' in headers));
}

function secondsToWait({ headers }: HttpReply): number | undefined {
  const resetAt = Number(headers['x-ratelimit-reset']) * 1000;
  const waitMs = retryAfterMs(headers) ?? (resetAt ? Math.max(0, resetAt - Date.now()) : undefined);
  return waitMs && Math.ceil(waitMs / 1000);
}

function refusalOf(reply: HttpReply, subject: string): LookupFailure {
  const { status, headers, url } = reply;
  if (status === 404 || status === 410) return new LookupFailure('not-found', `${url.host} has no ${subject}.`);
  if (isRateLimited(reply)) {
    const seconds = secondsToWait(reply);
    const when = seconds ? `in ${seconds} seconds` : 'later';
    return new LookupFailure('rate-limited', `${url.host} has reached its rate limit (${status}). Try again ${when}.`);
  }
  if (status >= 300 && status < 400 && headers.location !== undefined) {
    return new LookupFailure('refused', `${url.host} redirects to ${headers.location}, which was not followed.`);
  }
  const login = status === 401 || status === 403 ? ', which usually means that it wants a valid login' : '';
  return new LookupFailure('refused', `${url.host} answered with HTTP ${status}${login}.`);
}

async function jsonOf({ body, url }: HttpReply): Promise<JsonObject> {
  const bytes = await readBody(body, MAX_MESSAGE_BYTES);
  if (bytes.length > MAX_MESSAGE_BYTES) {
    throw new LookupFailure('refused', `${url.host} sent more than the limit of ${MAX_MESSAGE_BYTES / MIB} MiB.`);
  }
  const value = tryParseJson(withoutBom(bytes.toString()));
  if (!isObject(value)) throw new LookupFailure('refused', `${url.host} did not answer with a JSON object.`);
  return value;
}

/** Reads JSON from public APIs. It tells of each request, and follows no redirect to another host. */
export class JsonClient {
  private readonly network: Network;
  /** A host that is down or has asked for a pause is not asked again for every name in a long list. */
  private readonly givenUp = new Map<string, LookupFailure>();

  constructor(
    env: Environment,
    private readonly announce: (request: string) => void,
  ) {
    this.network = new Network(env);
  }

  /** `subject` completes "HOST has no …". Rejects with a `LookupFailure`. */
  async get(url: URL, subject: string, headers: HeaderMap = {}): Promise<JsonObject> {
    const earlier = this.givenUp.get(url.origin);
    if (earlier) throw earlier;
    try {
      const reply = await this.sendPatiently(url, headers);
      if (isSuccess(reply)) return await jsonOf(reply);
      discard(reply);
      throw refusalOf(reply, subject);
    } catch (error) {
      const failure =
        error instanceof LookupFailure
          ? error
          : new LookupFailure('unreachable', `Could not reach ${url.host}: ${faultText(error)}. Check the network.`);
      if (failure.kind === 'unreachable' || failure.kind === 'rate-limited') this.givenUp.set(url.origin, failure);
      throw failure;
    }
  }

  close(): Promise<void> {
    return this.network.close();
  }

  private async sendPatiently(url: URL, extraHeaders: HeaderMap): Promise<HttpReply> {
    const headers = { accept: 'application/json', 'user-agent': 'mcp-manager', ...extraHeaders };
    for (let retries = 0; ; retries++) {
      this.announce(`GET ${url.href}`);
      const signal = AbortSignal.timeout(ANSWER_MS);
      const reply = await sendRequest(this.network, { method: 'GET', url, headers, signal });
      if (reply.url.href !== url.href) this.announce(`GET ${reply.url.href}`);
      const seconds = secondsToWait(reply) ?? USUAL_PAUSE_S;
      if (!isRateLimited(reply) || retries === RETRIES || seconds > MAX_PAUSE_S) return reply;
      discard(reply);
      await sleep(seconds * 1000);
    }
  }
}
