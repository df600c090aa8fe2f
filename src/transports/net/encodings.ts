import { pipeline, type Readable, type Transform } from 'node:stream';
import { constants, createBrotliDecompress, createUnzip } from 'node:zlib';

// The flush modes take an empty body, and a stream that its server closes unfinished, for an ordinary end.
const unzip = (): Transform => createUnzip({ finishFlush: constants.Z_SYNC_FLUSH });
const unbrotli = (): Transform => createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH });

const DECODERS = new Map([
  ['gzip', unzip],
  ['x-gzip', unzip],
  ['deflate', unzip],
  ['br', unbrotli],
]);

/**
 * A body with its `Content-Encoding` undone, as fast as it is read. Destroying it destroys the connection's too.
 * Any other label is passed over, since servers also put `identity`, `none` or a charset there.
 */
export function decoded(body: Readable, contentEncoding = ''): Readable {
  const decoder = DECODERS.get(contentEncoding.trim().toLowerCase());
  return decoder ? pipeline(body, decoder(), () => {}) : body;
}
