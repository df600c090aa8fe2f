import type { MiddlewareHandler } from 'hono';
import { residentEnvironment } from '../../src/autostart/resident.ts';
import type { Context } from '../../src/servers/context.ts';
import { commonView, openFolders } from '../../src/servers/surroundings.ts';

/** Finding them asks every relay and reads the process table. */
const OPEN_FOLDERS_MS = 10_000;

/**
 * The context of the page's operations, which has nothing of the holder's own folder or window. `refresh` brings it up
 * to date before a request.
 */
export function commonContext(holder: Context): { context: Context; refresh: MiddlewareHandler } {
  const base = { ...holder, cwd: holder.userHome, caller: {}, env: residentEnvironment(holder) };
  const context: Context = { ...base };
  let open: { folders: Promise<string[]>; time: number } | undefined;
  const refresh: MiddlewareHandler = async (_request, next) => {
    if (!open || performance.now() - open.time > OPEN_FOLDERS_MS)
      open = { folders: openFolders(base).catch(() => []), time: performance.now() };
    Object.assign(context, commonView(base, await open.folders));
    await next();
  };
  return { context, refresh };
}
