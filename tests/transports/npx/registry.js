import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execaSync } from 'execa';

function pack(files) {
  const folder = mkdtempSync(join(tmpdir(), 'mm-pack-'));
  for (const [path, text] of Object.entries(files)) {
    const file = join(folder, 'package', path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text, { mode: 0o755 });
  }
  const { stdout } = execaSync('tar', ['-czf', '-', 'package'], {
    cwd: folder,
    encoding: 'buffer',
    stripFinalNewline: false,
  });
  rmSync(folder, { recursive: true });
  return stdout;
}

/** An npm registry on loopback. `gate` sees each request first, and may delay it or destroy its socket. */
export async function startRegistry() {
  const listings = new Map();
  const tarballs = new Map();
  const server = createServer(async (request, response) => {
    const path = decodeURIComponent(request.url.slice(1));
    registry.requests.push(path);
    await registry.gate(request);
    const body = tarballs.get(path) ?? JSON.stringify(listings.get(path));
    response.writeHead(body ? 200 : 404, { 'content-type': 'application/json' }).end(body ?? '{}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const registry = {
    url: `http://127.0.0.1:${server.address().port}/`,
    requests: [],
    gate: () => {},
    /** Adds a version, which becomes the latest. `files` maps paths to their text. */
    publish(manifest, files) {
      const { name, version } = manifest;
      const path = `${name}/-/${version}.tgz`;
      const tarball = pack({ 'package.json': JSON.stringify(manifest), ...files });
      const integrity = `sha512-${createHash('sha512').update(tarball).digest('base64')}`;
      const versions = {
        ...listings.get(name)?.versions,
        [version]: { ...manifest, dist: { tarball: registry.url + path, integrity } },
      };
      tarballs.set(path, tarball);
      listings.set(name, { name, 'dist-tags': { latest: version }, versions });
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
  return registry;
}
