import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { execaSync } from 'execa';
import { onTestFinished } from 'vitest';
import { fixtureFile } from '../mcp-client/support.js';

/** A loopback API. `answer(url, request)` gives `{status, headers, body}`, or nothing for a 404. */
export async function mockApi(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ url: request.url, headers: request.headers });
    const { status = 200, headers, body = {} } = (await answer(new URL(request.url, url), request)) ?? { status: 404 };
    response.writeHead(status, headers).end(Buffer.isBuffer(body) ? body : JSON.stringify(body));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const url = `http://127.0.0.1:${server.address().port}`;
  const close = () => {
    server.closeAllConnections();
    return new Promise((resolve) => server.close(resolve));
  };
  onTestFinished(close);
  return { url, requests, paths: () => requests.map((request) => request.url), close };
}

export function listingOf(manifests) {
  const { name, version } = manifests.at(-1);
  return {
    name,
    'dist-tags': { latest: version },
    versions: Object.fromEntries(manifests.map((manifest) => [manifest.version, manifest])),
    time: { [version]: '2026-05-06T07:08:09.000Z' },
  };
}

/** Packs the fixture server. When it starts, and in `note.js`, it writes its surroundings to a file in HOME. */
export function pack(box, fields = {}) {
  const manifest = { name: 'notes-mcp', version: '1.0.0', type: 'module', bin: 'main.js', ...fields };
  const folder = mkdtempSync(join(box.userHome, 'pack-'));
  const files = {
    'package.json': JSON.stringify(manifest),
    'server.js': readFileSync(fixtureFile),
    'main.js': "#!/usr/bin/env node\nimport './note.js';\nimport './server.js';",
    'note.js': `import { appendFileSync } from 'node:fs';
      const { env, cwd } = process;
      appendFileSync(env.HOME + '/ran', JSON.stringify({ env, cwd: cwd() }) + '\\n');`,
  };
  mkdirSync(join(folder, 'package'));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, 'package', name), content);
  execaSync('tar', ['czf', 'package.tgz', 'package'], { cwd: folder });
  return { manifest, source: join(folder, 'package'), tarball: join(folder, 'package.tgz') };
}

/** An npm registry that serves packed packages. `beforeTarball` may delay or refuse a download. */
export function mockRegistry(packages, beforeTarball = () => {}) {
  return mockApi(async ({ pathname, origin }, request) => {
    const index = /^\/-\/(\d+)\.tgz$/.exec(pathname)?.[1];
    if (index) return (await beforeTarball(request)) ?? { body: readFileSync(packages[index].tarball) };
    const manifests = packages
      .map(({ manifest }, at) => ({ ...manifest, dist: { tarball: `${origin}/-/${at}.tgz` } }))
      .filter(({ name }) => `/${name}` === decodeURIComponent(pathname));
    return manifests.length > 0 ? { body: listingOf(manifests) } : undefined;
  });
}

/** Points every API at `url`, so that no test can reach a real one. */
export function pointAt(box, url) {
  Object.assign(box.env, { npm_config_registry: url, GITHUB_API_URL: url, MCP_REGISTRY_URL: url });
}
