import { ensureToken } from '../../../src/config/token.ts';
import { challenge, signingKey } from '../../shared/proof.ts';
import { OWN_HOST } from '../../shared/unlock.ts';
import { lockAll } from './grants.ts';

export const addressAt = (port: number): string => `http://${OWN_HOST}:${port}/`;

/** Whether a manager of this state folder holds the port. */
export async function isHeldByUs(stateDir: string, port: number): Promise<boolean> {
  const key = await signingKey(ensureToken(stateDir, 'dashboard'));
  return (await challenge(addressAt(port), key).catch(() => undefined)) !== undefined;
}

/** A page that a stranger has served can use the browser's key, so no key of that port may count afterwards. */
export async function lockIfStranger(stateDir: string, port: number): Promise<void> {
  if (!(await isHeldByUs(stateDir, port))) lockAll(stateDir, port);
}
