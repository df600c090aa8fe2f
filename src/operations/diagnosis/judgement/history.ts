import { plainDiagnosis as plain, withSummary } from '../../../diagnosis/verdict.ts';
import { isApprovalUnseen } from '../../../servers/select.ts';
import { howTo } from '../../advice.ts';
import type { Evidence } from '../evidence.ts';
import { broken, type Conclusion, RECENT_MS, retold } from './conclusion.ts';

export function byRecentDrop({ events, copy, now }: Evidence): Conclusion | undefined {
  const relay = copy?.relay;
  const remembered =
    relay?.lastFailure && !events.lastFailure && !relay.lastFailure.permanent ? relay.lastFailure : undefined;
  const drops = remembered ? [{ diagnosis: remembered, time: Date.parse(remembered.time) }] : events.drops;
  const recent = drops.filter(({ time }) => now - time <= RECENT_MS['event log']);
  const drop = recent.at(-1);
  if (!drop) return undefined;
  const told = retold(drop, now, relay ? 'it was restarted and answers now' : 'a fresh copy starts and answers now');
  const repeats = recent.length > 1 && `It has dropped ${recent.length} times in a day.`;
  const diagnosis = { ...withSummary(told, told.summary, repeats), permanent: false };
  return { condition: 'recovered', diagnosis, source: remembered ? 'relay' : 'event log' };
}

export function byLogsAlone({ events, copy, untried, server, now, caller }: Evidence): Conclusion {
  const { lastFailure, drops, lastConnect = 0 } = events;
  const stillFailed = lastFailure !== undefined && lastFailure.time >= lastConnect;
  const logged = stillFailed ? lastFailure : drops.at(-1);
  const notTried = `it was not tried now, as ${untried}`;
  if (logged) {
    const diagnosis = retold(logged, now, stillFailed ? notTried : 'it connected again afterwards');
    return { condition: stillFailed ? 'broken' : 'recovered', diagnosis, source: 'event log' };
  }
  const clientLog = copy?.log?.classified();
  if (clientLog && !['healthy', 'unknown'].includes(clientLog.diagnosis.cause)) {
    return broken(retold(clientLog, now, notTried), 'client log');
  }
  const isDisabled = (server.configured ?? server.entry)?.enabled === false || server.configured?.disabledHere;
  const fix =
    server.configured?.approved === false && !isApprovalUnseen(server)
      ? 'Read its command, and approve it in the client if you trust it.'
      : isDisabled
        ? `To switch it on, ${howTo({ caller }, 'enable', server.name)}`
        : 'Start it in its client, then ask again.';
  const diagnosis = plain('unknown', `No failure is on record, and ${notTried}.`, fix);
  return { condition: 'unchecked', diagnosis, source: null };
}
