import type { InheritedControl } from '../../control/server.ts';

/** It may hold secrets, so it travels in the environment and never touches the disk. */
export const SAVED_VARIABLE = 'MCP_MANAGER_PARKED';

/** Our code, held open so that an upgrade or an uninstall takes nothing from a parked relay. */
export interface HeldBundles {
  relay: number;
  workload: number;
}

/** What a relay finds when it wakes. */
export interface Handover<Saved> {
  saved: Saved;
  bundles: HeldBundles;
  control: Omit<InheritedControl, 'file'>;
}

export function encode(saved: object): string {
  const { brotliCompressSync, constants } = process.getBuiltinModule('node:zlib');
  const bytes = process.getBuiltinModule('node:v8').serialize(saved);
  return brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 5 } }).toString('base64');
}

/** Takes what the waiter has passed on out of the environment, which is then the client's again. */
export function takeHandover<Saved>(env: NodeJS.ProcessEnv): Handover<Saved> | undefined {
  const { [SAVED_VARIABLE]: text, MCP_MANAGER_DESCRIPTORS: descriptors } = env;
  if (text === undefined || descriptors === undefined) return undefined;
  delete env[SAVED_VARIABLE];
  delete env.MCP_MANAGER_DESCRIPTORS;
  const bytes = process.getBuiltinModule('node:zlib').brotliDecompressSync(Buffer.from(text, 'base64'));
  const saved: Saved = process.getBuiltinModule('node:v8').deserialize(bytes);
  const [listener = -1, relay = -1, workload = -1, ...askers] = descriptors.split(' ').map(Number);
  return { saved, bundles: { relay, workload }, control: { listener, askers } };
}
