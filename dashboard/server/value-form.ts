// The page on which the user types a server's key, so that it never passes through the client or its model.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { html } from 'hono/html';
import { loopbackOnly } from '../../src/gateway/guard.ts';
import { hintOf } from '../../src/inventory/template.ts';
import { inputsOf, type ValueForm, type ValueRequest } from '../../src/servers/context.ts';
import { guardedHeaders } from './headers.ts';
import { assetRoutes, plainPage } from './shell.ts';

const MAX_BODY_BYTES = 64 * 1024;

function formOf(request: ValueRequest): ReturnType<typeof html> {
  const fields = inputsOf(request).map(
    (input, index) => html`<div class="field"><label for="value-${index}">${input.name}</label>
<input id="value-${index}" name="value-${index}" type="${input.secret ? 'password' : 'text'}" autocomplete="off"${input.required ? ' required' : ''}>
${hintOf(input) && html`<small>${hintOf(input)}</small>`}</div>\n`,
  );
  const [saved, submit] = request.isUntried
    ? ['on this machine', 'Save']
    : ['for that server if it then answers', 'Save and try'];
  return html`<form method="post" class="stack"><p>Give ${request.about} the following. It is saved ${saved}, and your assistant does not see it.</p>
${fields}<div><button class="button primary">${submit}</button></div></form>`;
}

/** It has a port of its own, as another manager may hold the dashboard's. Its address works once. */
export async function openValueForm(request: ValueRequest): Promise<ValueForm> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  const path = `/${randomUUID()}`;
  let isOpen = true;
  const values = new Promise<Record<string, string>>((resolve) => {
    const app = new Hono()
      .use(loopbackOnly(port), guardedHeaders({ postsForms: true }))
      .route('/', assetRoutes())
      .use(path, (c, next) => (isOpen ? next() : Promise.resolve(c.text('This link has been used.', 410))))
      .get(path, (c) => c.html(plainPage(formOf(request))))
      .post(path, bodyLimit({ maxSize: MAX_BODY_BYTES }), async (c) => {
        const form = new URLSearchParams(await c.req.text());
        const given = request.names.map((name, index) => [name, form.get(`value-${index}`)?.trim() ?? '']);
        const isLacking = inputsOf(request).some(({ required }, index) => required && !given[index]?.[1]);
        if (isLacking) return c.html(plainPage(formOf(request)), 400);
        isOpen = false;
        resolve(Object.fromEntries(given.filter(([, value]) => value !== '')));
        return c.html(plainPage(html`<p>You can close this page. Your assistant says how it went.</p>`));
      });
    server.on('request', getRequestListener(app.fetch, { overrideGlobalObjects: false }));
  });
  const close = (): void => {
    isOpen = false;
    // The last page still needs its style sheet.
    setTimeout(() => server.close().closeAllConnections(), 2000).unref();
    server.unref();
  };
  return { url: `http://127.0.0.1:${port}${path}`, values, close };
}
