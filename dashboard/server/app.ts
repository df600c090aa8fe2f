import type { RequestListener } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { createGateway } from '../../src/gateway/gateway.ts';
import { loopbackOnly } from '../../src/gateway/guard.ts';
import { type Status, status } from '../../src/operations/supervision/status.ts';
import type { Context } from '../../src/servers/context.ts';
import { groupServers } from '../../src/views/server-groups.ts';
import { BROWSER_HEADER } from '../shared/proof.ts';
import type { OpenRow } from '../shared/states.ts';
import { Gate } from './access/gate.ts';
import { Grants } from './access/grants.ts';
import { unlockRoutes } from './access/routes.ts';
import type { ApiContext } from './api/endpoint.ts';
import { createApi } from './api/routes.ts';
import { SharedReads } from './api/shared-reads.ts';
import { ownCommands } from './commands.ts';
import { commonContext } from './common-context.ts';
import { guardedHeaders } from './headers.ts';
import { assetRoutes, shell } from './shell.ts';

export { lockIfStranger } from './access/holder.ts';

export interface DashboardApp {
  listener: RequestListener;
  close(): Promise<void>;
}

export function createApp(context: Context, port: number): DashboardApp {
  const gateway = createGateway(context, port);
  const commonNow = commonContext(context);
  const shared = new SharedReads();
  const grants = new Grants(context.stateDir, port);
  const gate = new Gate(grants);
  const sharedStatus = (isPassive = false): Promise<Status> =>
    shared.get(isPassive ? 'status?passive' : 'status', async () => status({ ...(await commonNow()), isPassive }));
  const contextNow = async (): Promise<ApiContext> => ({ ...(await commonNow()), sharedStatus });
  const openRows = async (isPassive = false): Promise<OpenRow[]> =>
    groupServers((await sharedStatus(isPassive)).servers).map(({ name, state }) => ({ name, state }));

  // Order matters: whatever is added below the gate is behind it.
  const app = new Hono()
    .use(loopbackOnly(port))
    .use(guardedHeaders())
    .get('/', gate.answerChallenge, async (c) => c.html(shell(await openRows(), ownCommands(context, port))))
    .route('/', assetRoutes())
    .get('/api/states', async (c) => c.json({ servers: await openRows(c.req.query('passive') !== undefined) }))
    .route('/api', unlockRoutes(grants, context.env))
    .use(gate.admit)
    .post('/api/lock', (c) => {
      grants.lock(c.req.header(BROWSER_HEADER) ?? '');
      return c.json({});
    })
    .route('/api', createApi(contextNow, shared))
    .notFound((c) => c.json({ error: 'There is no such route.' }, 404))
    // An error may name a path, and anyone can reach the open routes.
    .onError((_error, c) => c.json({ error: 'The state cannot be read. The status command says why.' }, 500));
  const pages = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const listener: RequestListener = (request, response) => {
    if (!gateway.take(request, response)) void pages(request, response);
  };
  return { listener, close: gateway.close };
}
