import { once } from 'node:events';
import type { Sighting } from '../../operations/supervision/look-at-copies.ts';
import type { Context } from '../../servers/context.ts';
import { bundleFile } from '../../system/bundles.ts';
import type { ManagerParts } from '../manager-parts.ts';
import { openParts } from './parts.ts';

async function lookInWorker({ stateDir, caller, signal }: Context): Promise<Sighting | undefined> {
  const threads = await import('node:worker_threads');
  // Its output is dropped, as ours belongs to the client.
  const worker = new threads.Worker(bundleFile('copy-lookup'), {
    workerData: { stateDir, caller },
    env: threads.SHARE_ENV,
    execArgv: [],
    stdout: true,
    stderr: true,
  });
  let sighting: Sighting | undefined;
  const abort = (): void => worker.postMessage('abort');
  worker.once('message', (seen) => {
    sighting = seen;
  });
  signal?.addEventListener('abort', abort);
  await once(worker, 'exit').finally(() => signal?.removeEventListener('abort', abort));
  return sighting;
}

/** Loads the operations only for a tool or a page. Most managers never see either, and would hold them for nothing. */
export class PartsLoader {
  /** The look that runs in a worker, if one does. It never rejects. */
  looking: Promise<unknown> = Promise.resolve();
  private readonly parts = openParts();
  private isLoaded = false;

  async load(): Promise<ManagerParts> {
    this.isLoaded = true;
    // Operations record copies too, and two threads would write the same news.
    await this.looking;
    return this.parts();
  }

  async lookAtCopies(context: Context): Promise<Sighting> {
    // After an uninstall, only the bundle that is held open is left.
    const inWorker = this.isLoaded ? undefined : lookInWorker(context).catch(() => undefined);
    if (inWorker) this.looking = inWorker;
    return (await inWorker) ?? (await (await this.load()).copies()).lookAtCopies(context);
  }
}
