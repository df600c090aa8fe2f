import { writeSync } from 'node:fs';
import { Socket } from 'node:net';
import type { Readable, Writable } from 'node:stream';
import { descriptorOf } from './descriptor.ts';

// A message that follows a pause finds the processor's caches cold, so it costs as much as the code that it touches.
// Node's streams are a third of that: buffering, and callbacks on the next tick. A pipe that is keeping up needs neither.

/** More would seldom fit into a pipe at once. */
const MAX_DIRECT_BYTES = 64 * 1024;

/** Hands each chunk straight to the `data` listeners while nothing is buffered. Pausing and ending work as before. */
export function readDirectly(stream: Readable): void {
  // Only a socket reads on without being asked for each chunk.
  if (!(stream instanceof Socket)) return;
  stream.push = (chunk: Buffer | null, encoding?: BufferEncoding): boolean => {
    if (chunk === null || !stream.readableFlowing || stream.readableLength > 0) {
      return Socket.prototype.push.call(stream, chunk, encoding);
    }
    stream.emit('data', chunk);
    return true;
  };
}

/** Hands a buffer straight to the system while nothing is queued. The stream takes what is left, and meets any error. */
export function writeDirectly(stream: Writable): void {
  if (!(stream instanceof Socket) || process.platform === 'win32') return;
  const descriptor = descriptorOf(stream);
  if (descriptor === undefined) return;
  const queue = Socket.prototype.write.bind(stream) as (chunk: unknown, a?: unknown, b?: unknown) => boolean;
  stream.write = (chunk: Buffer | string, encoding?: unknown, written?: unknown): boolean => {
    const isPlain = typeof chunk !== 'string' && encoding === undefined && written === undefined;
    if (!isPlain || chunk.length > MAX_DIRECT_BYTES || !stream.writable || stream.writableLength > 0) {
      return queue(chunk, encoding, written);
    }
    let count = 0;
    try {
      count = writeSync(descriptor, chunk, 0, chunk.length);
    } catch {
      // The pipe is full or broken.
    }
    return count === chunk.length || queue(chunk.subarray(count));
  };
}

/** For a relay's own ends of its client's pipes. */
export function useDirectStdio(): void {
  readDirectly(process.stdin);
  writeDirectly(process.stdout);
}
