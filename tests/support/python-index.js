import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { crc32 } from 'node:zlib';

/** Little-endian numbers, each given as its width in bytes and its value. */
function numbers(...fields) {
  const buffers = fields.map(([bytes, value]) => {
    const buffer = Buffer.alloc(bytes);
    buffer.writeUIntLE(value, 0, bytes);
    return buffer;
  });
  return Buffer.concat(buffers);
}

/** A zip archive without compression. */
function zip(files) {
  const [bodies, directory] = [[], []];
  for (const [path, text] of Object.entries(files)) {
    const [name, data] = [Buffer.from(path), Buffer.from(text)];
    const sizes = numbers([4, crc32(data)], [4, data.length], [4, data.length], [2, name.length], [2, 0]);
    const shared = Buffer.concat([numbers([2, 20], [6, 0], [2, 33]), sizes]);
    const place = numbers([6, 0], [4, 0], [4, Buffer.concat(bodies).length]);
    directory.push(Buffer.concat([numbers([4, 0x02014b50], [2, 20]), shared, place, name]));
    bodies.push(numbers([4, 0x04034b50]), shared, name, data);
  }
  const [body, listing, count] = [Buffer.concat(bodies), Buffer.concat(directory), directory.length];
  const end = numbers([4, 0x06054b50], [4, 0], [2, count], [2, count], [4, listing.length], [4, body.length], [2, 0]);
  return Buffer.concat([body, listing, end]);
}

/** `files` maps paths to their text, `headers` are lines of its metadata, and `script` is `COMMAND = module:function`. */
export function buildWheel(name, version, files, { headers = [], script } = {}) {
  const stem = `${name.replaceAll('-', '_')}-${version}`;
  const info = {
    METADATA: ['Metadata-Version: 2.1', `Name: ${name}`, `Version: ${version}`, ...headers, ''].join('\n'),
    WHEEL: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    ...(script && { 'entry_points.txt': `[console_scripts]\n${script}\n` }),
    RECORD: '',
  };
  const all = { ...files };
  for (const [file, text] of Object.entries(info)) all[`${stem}.dist-info/${file}`] = text;
  all[`${stem}.dist-info/RECORD`] = Object.keys(all)
    .map((file) => `${file},,\n`)
    .join('');
  return { filename: `${stem}-py3-none-any.whl`, bytes: zip(all) };
}

/**
 * A Python package index on loopback, which speaks the simple API as JSON. Give uv its `url` as `UV_DEFAULT_INDEX`.
 * `gate` sees each request first, and may delay it or destroy its socket.
 */
export async function startPythonIndex() {
  const listings = new Map();
  const wheels = new Map();
  const server = createServer(async (request, response) => {
    index.requests.push(request.url);
    await index.gate(request);
    const [, folder, name] = request.url.split('/');
    const files = folder === 'simple' ? listings.get(name) : undefined;
    const body = files
      ? Buffer.from(JSON.stringify({ meta: { 'api-version': '1.0' }, name, files }))
      : wheels.get(name);
    if (!body) return response.writeHead(404).end();
    const type = files ? 'application/vnd.pypi.simple.v1+json' : 'application/octet-stream';
    const caching = files ? index.listingCache : 'max-age=365000000, immutable, public';
    response
      .writeHead(200, { 'content-type': type, 'content-length': body.length, 'cache-control': caching })
      .end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const origin = `http://127.0.0.1:${server.address().port}`;
  const index = {
    url: `${origin}/simple/`,
    requests: [],
    gate: () => {},
    /** A public index lets a listing be kept for ten minutes. This one shows a release at once. */
    listingCache: 'no-cache',
    /** Takes what `buildWheel` does. */
    publish(name, version, files, options) {
      const { filename, bytes } = buildWheel(name, version, files, options);
      const hashes = { sha256: createHash('sha256').update(bytes).digest('hex') };
      wheels.set(filename, bytes);
      listings.set(name, [...(listings.get(name) ?? []), { filename, url: `${origin}/files/${filename}`, hashes }]);
    },
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
  return index;
}
