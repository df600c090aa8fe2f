import type { RequestListener } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { Hono, type MiddlewareHandler } from 'hono';
import { readToken } from '../../src/config/token.ts';
import { createGateway } from '../../src/gateway/gateway.ts';
import { loopbackOnly, requireToken } from '../../src/gateway/guard.ts';
import { status } from '../../src/operations/supervision/status.ts';
import type { Context } from '../../src/servers/context.ts';
import { groupServers } from '../../src/views/server-groups.ts';
import { CHALLENGE_HEADER, PROOF_HEADER, proofOf } from '../shared/proof.ts';
import type { OpenRow } from '../shared/states.ts';
import { createApi } from './api/routes.ts';
import { SharedReads } from './api/shared-reads.ts';
import { guardedHeaders } from './headers.ts';
import { assetRoutes, shell } from './shell.ts';

export interface DashboardApp {
  listener: RequestListener;
  close(): Promise<void>;
}

function answerChallenge(stateDir: string, port: number): MiddlewareHandler {
  return async (c, next) => {
    const challenge = c.req.header(CHALLENGE_HEADER);
    if (challenge === undefined) return next();
    const token = readToken(stateDir, 'dashboard');
    return c.body(null, 204, token === undefined ? {} : { [PROOF_HEADER]: await proofOf(token, port, challenge) });
  };
}

export function createApp(context: Context, port: number): DashboardApp {
  const gateway = createGateway(context, port);
  const shared = new SharedReads();
  const openRows = async (): Promise<OpenRow[]> =>
    groupServers((await shared.get('status', () => status(context))).servers).map(({ name, state }) => ({
      name,
      state,
    }));

  // Order matters: whatever is added below the check of the token is behind it.
  const app = new Hono()
    .use(loopbackOnly(port))
    .use(guardedHeaders())
    .get('/', answerChallenge(context.stateDir, port), async (c) => c.html(shell(await openRows())))
    .route('/', assetRoutes())
    .get('/api/states', async (c) => c.json({ servers: await openRows() }))
    .use(requireToken(context.stateDir, 'dashboard'))
    .route('/api', createApi(context, shared))
    .notFound((c) => c.json({ error: 'There is no such route.' }, 404))
    // An error may name a path, and anyone can reach the open routes.
    .onError((_error, c) => c.json({ error: 'The state cannot be read. "mcp-manager status" says why.' }, 500));
  const pages = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const listener: RequestListener = (request, response) => {
    if (!gateway.take(request, response)) void pages(request, response);
  };
  return { listener, close: gateway.close };
}
