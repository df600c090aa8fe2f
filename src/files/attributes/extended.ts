import { loadKoffi } from '../../system/koffi.ts';

type Call = (...args: (string | Buffer | number | null)[]) => number;

/** These vouch for the old content. */
const OF_THE_CONTENT = ['security.ima', 'security.evm'];

/** A function of the C library. Throws where koffi does not load. */
export const libcFunction = <Bound = Call>(prototype: string): Bound => loadKoffi().load(null).func(prototype) as Bound;

/** Asks for the size first. Undefined where the call fails. */
function bytesOf(fill: (buffer: Buffer | null, size: number) => number): Buffer | undefined {
  const size = fill(null, 0);
  if (size < 0) return undefined;
  const buffer = Buffer.alloc(size);
  const length = size === 0 ? 0 : fill(buffer, size);
  return length < 0 ? undefined : buffer.subarray(0, length);
}

export interface ExtendedAttributes {
  names(file: string): string[];
  /** Whether it could. */
  copy(name: string, from: string, to: string): boolean;
}

/** The prototypes are those of macOS. Linux's lack the last arguments, which are always 0 and do no harm there. */
export function extendedAttributes(): ExtendedAttributes {
  const list = libcFunction('intptr_t listxattr(const char *, void *, size_t, int)');
  const get = libcFunction('intptr_t getxattr(const char *, const char *, void *, size_t, uint32_t, int)');
  const set = libcFunction('int setxattr(const char *, const char *, const void *, size_t, uint32_t, int)');
  return {
    names(file) {
      const names = bytesOf((buffer, size) => list(file, buffer, size, 0))?.toString() ?? '';
      return names.split('\0').filter((name) => name !== '' && !OF_THE_CONTENT.includes(name));
    },
    copy(name, from, to) {
      const value = bytesOf((buffer, size) => get(from, name, buffer, size, 0, 0));
      return value !== undefined && set(to, name, value, value.length, 0, 0) === 0;
    },
  };
}
