import { promisify } from 'node:util';
import { FOR_OUR_NODE, withVariables } from '../../core/environment.ts';
import type { Sighting } from '../../operations/supervision/look-at-copies.ts';
import type { Context } from '../../servers/context.ts';
import { bundleFile } from '../../system/bundles.ts';
import type { ManagerParts } from '../manager-parts.ts';
import { openParts } from './parts.ts';

/** A tool's first call waits for a look. */
const LOOK_LIMIT_MS = 30_000;

async function lookApart({ stateDir, caller, env, signal }: Context): Promise<Sighting> {
  const { execFile } = await import('node:child_process');
  const args = [bundleFile('copy-lookup'), JSON.stringify({ stateDir, caller })];
  const options = { env: withVariables(env, FOR_OUR_NODE), signal, timeout: LOOK_LIMIT_MS, windowsHide: true };
  return JSON.parse((await promisify(execFile)(process.execPath, args, options)).stdout);
}

/** Loads the operations only for a tool or a page. Most managers never see either, and would hold them for nothing. */
export class PartsLoader {
  /** The look that runs in another process, if one does. It never rejects. */
  private looking: Promise<unknown> = Promise.resolve();
  private readonly parts = openParts();
  private isLoaded = false;

  async load(): Promise<ManagerParts> {
    this.isLoaded = true;
    // Operations record copies too, and the two would write the same news.
    await this.looking;
    return this.parts();
  }

  async lookAtCopies(context: Context): Promise<Sighting> {
    // After an uninstall, only the bundle that is held open is left.
    const apart = this.isLoaded ? undefined : lookApart(context).catch(() => undefined);
    if (apart) this.looking = apart;
    const sighting = await apart;
    context.signal?.throwIfAborted();
    return sighting ?? (await (await this.load()).copies()).lookAtCopies(context);
  }
}
