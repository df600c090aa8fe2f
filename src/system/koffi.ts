import type * as Koffi from 'koffi';

let loaded: typeof Koffi | undefined;

/** The optional package that calls the system's own functions. Throws where it is missing. */
export function loadKoffi(): typeof Koffi {
  loaded ??= process.getBuiltinModule('node:module').createRequire(import.meta.url)('koffi') as typeof Koffi;
  return loaded;
}
