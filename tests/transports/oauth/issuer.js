import { createHash, randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'vitest';
import { httpServer, sessionHandler } from '../support.js';

const METADATA_PATH = '/.well-known/oauth-authorization-server';

/**
 * A protected server and its authorization server. Refresh tokens rotate, and one that is used twice voids them all.
 * With `isOwnIssuer` it has no resource metadata, as in 2025-03-26. A test may change any field of the result at any time.
 */
export async function protectedServer(settings = {}) {
  const site = { access: undefined, refresh: undefined, refreshes: 0, reuses: 0, expiresIn: 3600, ...settings };
  let asked;

  const grant = () => {
    Object.assign(site, { access: `at${randomUUID()}`, refresh: `rt${randomUUID()}` });
    return { access_token: site.access, refresh_token: site.refresh, token_type: 'Bearer', expires_in: site.expiresIn };
  };

  async function refresh(form, exchange) {
    if (site.outage) return site.outage(exchange);
    if (form.get('refresh_token') !== site.refresh) {
      Object.assign(site, { access: undefined, refresh: undefined, reuses: site.reuses + 1 });
      return exchange.reply(400, { error: 'invalid_grant' });
    }
    site.refreshes++;
    const tokens = grant();
    await delay(300);
    exchange.reply(200, tokens);
  }

  const routes = {
    [METADATA_PATH]: ({ reply }) =>
      reply(200, {
        issuer: site.isOwnIssuer ? server.origin : issuer.origin,
        authorization_endpoint: `${issuer.origin}/authorize`,
        token_endpoint: `${issuer.origin}/token`,
        registration_endpoint: `${issuer.origin}/register`,
        revocation_endpoint: `${issuer.origin}/revoke`,
        response_types_supported: ['code'],
        code_challenge_methods_supported: ['S256'],
        token_endpoint_auth_methods_supported: ['none', 'client_secret_post'],
        ...site.metadata,
      }),
    '/register': ({ message, reply }) => reply(201, { ...message, client_id: 'registered' }),
    '/authorize'({ url, reply }) {
      asked = new URL(url, issuer.origin).searchParams;
      const query = new URLSearchParams({ state: asked.get('state'), ...(site.verdict ?? { code: 'code' }) });
      reply(302, '', { location: `${asked.get('redirect_uri')}?${query}` });
    },
    '/token'(exchange) {
      const form = new URLSearchParams(exchange.body);
      if (form.get('resource') !== asked.get('resource')) return exchange.reply(400, { error: 'invalid_target' });
      if (form.get('grant_type') === 'refresh_token') return refresh(form, exchange);
      const proof = createHash('sha256').update(form.get('code_verifier')).digest('base64url');
      return proof === asked.get('code_challenge') ? exchange.reply(200, grant()) : exchange.reply(400);
    },
    '/revoke'({ body, reply }) {
      if (new URLSearchParams(body).get('token') === site.refresh) site.refresh = undefined;
      reply(200);
    },
  };
  const issuer = await httpServer((exchange) => {
    const route = routes[exchange.url.split('?')[0]];
    return route ? route(exchange) : exchange.reply(404);
  });

  const serve = sessionHandler(settings.handlers);
  const server = await httpServer((exchange) => {
    const { url, headers, reply } = exchange;
    const about = {
      resource: site.resource ?? server.url,
      authorization_servers: [issuer.origin],
      scopes_supported: ['read'],
    };
    if (url === '/about' && !site.isOwnIssuer) return reply(200, about);
    if (url === METADATA_PATH && site.isOwnIssuer) return routes[url](exchange);
    if (site.access && !site.rejectsAll && headers.authorization === `Bearer ${site.access}`) return serve(exchange);
    reply(401, { error: 'invalid_token' }, { 'www-authenticate': `Bearer resource_metadata="${server.origin}/about"` });
  });
  return Object.assign(site, { url: server.url, server, issuer });
}

/** Starts `login`, and gives the link that it prints and the command's end. */
export async function startLogin(box, args, options) {
  const finished = box.cli(['login', '--no-browser', ...args], options);
  let printed = '';
  finished.stdout.on('data', (chunk) => {
    printed += chunk;
  });
  await expect.poll(() => printed).toMatch(/^http.*\n/m);
  return { link: new URL(/^http.*/m.exec(printed)[0]), finished };
}

/** Runs `login`, and plays the browser. */
export async function logIn(box, args, options) {
  const { link, finished } = await startLogin(box, args, options);
  await fetch(link);
  return { ...(await finished), link };
}
