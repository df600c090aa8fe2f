import { createReadStream, statSync } from 'node:fs';
import { MIB } from '../core/limits.ts';

/** A stream's last mebibyte as text, which is all that the classifier looks at. */
export async function readStreamTail(stream: AsyncIterable<Buffer>): Promise<string> {
  let chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > 2 * MIB) [chunks, size] = [[Buffer.concat(chunks).subarray(-MIB)], MIB];
  }
  return new TextDecoder().decode(Buffer.concat(chunks).subarray(-MIB));
}

export async function readTail(file: string): Promise<string> {
  const { size } = statSync(file);
  return readStreamTail(createReadStream(file, size > MIB ? { start: size - MIB } : {}));
}
