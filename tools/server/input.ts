import { type Readable, Transform, type Writable } from 'node:stream';
import { MAX_MESSAGE_BYTES } from '../../src/core/limits.ts';
import { refuseFromClient } from '../../src/protocol/envelope.ts';
import { LineSplitter } from '../../src/protocol/lines.ts';

/** The client's input in whole lines. One past the limit is refused here, as the SDK would close the connection. */
export function linesWithinLimit(input: Readable, output: Writable): Readable {
  const lines = new Transform({
    transform(chunk: Buffer, _encoding, done) {
      splitter.push(chunk);
      done();
    },
  });
  const splitter = new LineSplitter(MAX_MESSAGE_BYTES, {
    line: (line) => lines.push(line),
    oversized(edges) {
      const { refusal, goesBack } = refuseFromClient(edges);
      if (goesBack) output.write(refusal.bytes);
      else lines.push(refusal.bytes);
    },
  });
  return input.pipe(lines);
}
