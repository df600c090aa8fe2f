import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import * as z from 'zod';
import type { Environment } from '../../../src/core/servers.ts';
import type { UnlockOutcome } from '../../shared/unlock.ts';
import type { Grants } from './grants.ts';
import { openPrivately } from './link.ts';

/** Anyone on the machine can press Unlock, and each press opens a tab on the user's screen. */
const PRESSES = { apartMs: 3000, most: 5, withinMs: 10 * 60_000 };

const press = z.object({ page: z.string().startsWith('#/').max(2000).optional().catch(undefined) }).catch({});
const redemption = z.object({ ticket: z.string(), browser: z.string().optional() });

/** The way in, to be mounted at `/api` before the gate. Whoever presses Unlock learns nothing of the link. */
export function unlockRoutes(grants: Grants, env: Environment, now = (): number => performance.now()): Hono {
  let presses: number[] = [];
  const unlock = async (page?: string): Promise<UnlockOutcome> => {
    const time = now();
    presses = presses.filter((earlier) => time - earlier < PRESSES.withinMs);
    if (presses.length >= PRESSES.most || presses.some((earlier) => time - earlier < PRESSES.apartMs))
      return 'too-often';
    presses.push(time);
    return openPrivately(grants, env, page);
  };
  const small = bodyLimit({ maxSize: 8192, onError: (c) => c.json({ error: 'The request is too large.' }, 413) });
  return new Hono()
    .post('/unlock', small, async (c) => {
      const outcome = await unlock(press.parse(await c.req.json().catch(() => {})).page);
      return c.json({ outcome });
    })
    .post('/redeem', small, async (c) => {
      const { data } = redemption.safeParse(await c.req.json().catch(() => {}));
      if (data && grants.spend(data.ticket)) return c.json(grants.unlock(data.browser));
      return c.json({ error: 'That link has been used or has expired.' }, 410);
    });
}
