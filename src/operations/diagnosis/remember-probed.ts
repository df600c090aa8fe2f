import { changeEvent } from '../../catalog/describe.ts';
import { type RecordSubject, rememberTools } from '../../catalog/records.ts';
import { loadSettingsInForce } from '../../config/load.ts';
import { entryFor, holderOf } from '../../config/own-options.ts';
import { messageOf } from '../../core/errors.ts';
import { isTool } from '../../core/servers.ts';
import type { Context } from '../../servers/context.ts';
import type { KnownServer } from '../../servers/load.ts';
import { logEvent } from '../supervision/log-event.ts';

/** Remembers a probed tool list, and logs how it differs from the pinned one. Returns what the user should know. */
export function rememberProbed(
  context: Context,
  subject: RecordSubject & { who: Pick<KnownServer, 'configured'> },
  tools: unknown[],
): string[] {
  const { who } = subject;
  try {
    const named = loadSettingsInForce(context).settings.servers[who.name];
    const pin = entryFor(named, holderOf(who.configured), context.userHome)?.pin;
    const { changes } = rememberTools({ ...subject, enforcesPins: pin === 'enforce' }, tools.filter(isTool), []);
    if (!changes || pin === 'off') return [];
    const event = changeEvent(changes);
    const notes = logEvent(context, who, 'probe', event);
    return [`Its tools differ from the pinned ones: ${event.message}.`, ...notes];
  } catch (error) {
    return [`The server's tools cannot be remembered: ${messageOf(error)}`];
  }
}
