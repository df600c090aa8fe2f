import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf, UserError } from '../../core/errors.ts';

const HOST = '127.0.0.1';
const PATH = '/callback';
const TIME_LIMIT_MINUTES = 5;
const PAGE_HEADERS = { 'content-type': 'text/plain; charset=utf-8', 'cache-control': 'no-store', connection: 'close' };

/** Where the browser comes back to. */
export interface Callback {
  url: string;
  state: string;
  /** The query of the first visit that carries `state`. */
  visit(): Promise<URLSearchParams>;
  close(): void;
}

/** Port 0 is any free one, so that two logins never collide. */
export async function listenForCallback(port: number): Promise<Callback> {
  const state = randomUUID();
  const server = createServer();
  const visited = new Promise<URLSearchParams>((resolve) => {
    server.on('request', ({ url = '' }, response) => {
      const query = new URLSearchParams(url.startsWith(`${PATH}?`) ? url.slice(PATH.length) : '');
      if (query.get('state') === state) {
        response.on('close', () => resolve(query));
        response.writeHead(200, PAGE_HEADERS).end('You can close this page. The terminal says how the login went.\n');
      } else response.writeHead(400, PAGE_HEADERS).end('This is not the login that mcp-manager is waiting for.\n');
    });
  });
  try {
    await once(server.listen(port, HOST), 'listening');
  } catch (error) {
    throw new UserError(`Port ${port} cannot be used for the login (${codeOf(error)}).`);
  }
  const tooLate = (): Promise<never> =>
    Promise.reject(new UserError(`The login was not finished within ${TIME_LIMIT_MINUTES} minutes.`));
  return {
    url: `http://${HOST}:${(server.address() as AddressInfo).port}${PATH}`,
    state,
    visit: () => Promise.race([visited, sleep(TIME_LIMIT_MINUTES * 60_000, undefined, { ref: false }).then(tooLate)]),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}
