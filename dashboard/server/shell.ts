import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Hono } from 'hono';
import { html } from 'hono/html';
import { installRoot } from '../../src/system/bundles.ts';
import type { OpenRow, OwnCommands } from '../shared/states.ts';

const ASSET_TYPES = { 'page.js': 'text/javascript', 'page.css': 'text/css', 'icon.svg': 'image/svg+xml' };

/** What lets a browser install the page as an app, whose icon can then carry the count of problems. */
const MANIFEST = {
  id: '/',
  name: 'mcp-manager',
  description: 'Shows which MCP servers need attention, and repairs them.',
  start_url: '/',
  display: 'standalone',
  theme_color: '#4353d9',
  icons: [{ src: '/icon.svg', sizes: 'any', type: 'image/svg+xml' }],
  launch_handler: { client_mode: 'focus-existing' },
};

/** The page's own files, which the build puts beside the bundles. They hold no data. */
export function assetRoutes(): Hono {
  const routes = new Hono();
  for (const [name, type] of Object.entries(ASSET_TYPES)) {
    routes.get(name, async (c) =>
      c.body(await readFile(join(installRoot(), 'dist', name), 'utf8'), 200, {
        'Content-Type': `${type}; charset=utf-8`,
      }),
    );
  }
  return routes.get('manifest.json', (c) => c.json(MANIFEST));
}

type Html = ReturnType<typeof html>;

export function plainPage(content: Html, head: Html | '' = ''): Html {
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>mcp-manager</title>
<link rel="icon" href="/icon.svg">
<link rel="stylesheet" href="/page.css">
${head}
</head>
<body>
<main class="plain">
<h1>mcp-manager</h1>
${content}
</main>
</body>
</html>
`;
}

/** The first HTML, which serves `curl` and a browser without scripts. The script replaces its content. */
export function shell(servers: readonly OpenRow[], commands: OwnCommands): Html {
  const rows = servers.map(({ name, state }) => html`<li>${name}: ${state}</li>\n`);
  const content = html`${rows.length > 0 ? html`<ul>\n${rows}</ul>` : html`<p>No MCP servers found.</p>`}
<p>To see more, run <code>${commands.dashboard}</code> and open the link that it prints.</p>`;
  const head = html`<link rel="manifest" href="/manifest.json">
<meta name="commands" content="${JSON.stringify(commands)}">
<script defer src="/page.js"></script>`;
  return plainPage(content, head);
}
