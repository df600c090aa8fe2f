import { residentEnvironment } from '../../src/autostart/resident.ts';
import type { Context } from '../../src/servers/context.ts';
import { commonView, type OpenWindows, openWindows } from '../../src/servers/surroundings.ts';

/** Finding them asks every relay and reads the process table. */
const OPEN_WINDOWS_MS = 10_000;

/** Gives the context of the page's operations as it is now. It has nothing of the holder's own folder or window. */
export function commonContext(holder: Context): () => Promise<Context> {
  let open: { windows: Promise<OpenWindows>; time: number } | undefined;
  return async () => {
    const base = { ...holder, cwd: holder.userHome, caller: { isPage: true }, env: residentEnvironment(holder) };
    if (!open || performance.now() - open.time > OPEN_WINDOWS_MS)
      open = { windows: openWindows(base).catch(() => ({ folders: [] })), time: performance.now() };
    const { folders, clientEnvironments } = await open.windows;
    return { ...base, ...commonView(base, folders), clientEnvironments };
  };
}
