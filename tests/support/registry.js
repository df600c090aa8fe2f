import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { gzipSync } from 'node:zlib';

const BLOCK = 512;

/** One executable file of a tar archive. Windows' Node under Wine has no tar to call. */
function tarEntry(path, text) {
  const size = Buffer.byteLength(text);
  const entry = Buffer.alloc(BLOCK + Math.ceil(size / BLOCK) * BLOCK);
  const fields = { 0: `package/${path}`, 100: '755', 124: size.toString(8), 148: ' '.repeat(8), 156: '0' };
  for (const [offset, value] of Object.entries(fields)) entry.write(value, Number(offset));
  const checksum = entry.reduce((sum, byte) => sum + byte, 0);
  entry.write(`${checksum.toString(8).padStart(6, '0')}\0`, 148);
  Buffer.from(text).copy(entry, BLOCK);
  return entry;
}

function pack(files) {
  const entries = Object.entries(files).map(([path, text]) => tarEntry(path, text));
  return gzipSync(Buffer.concat([...entries, Buffer.alloc(2 * BLOCK)]));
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
