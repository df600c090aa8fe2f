import { setTimeout as sleep } from 'node:timers/promises';
import { interleaved } from '../support/measure.js';
import { echo, withPaths } from '../support/paths.js';
import { atMost, figures } from '../support/report.js';

const PAUSE_MS = { shortest: 50, longest: 100 };

/** Calls as a model makes them: too few for V8 to optimise anything, and each with the processor's caches gone cold. */
export async function pausedCall({ rounds = 200 }) {
  const afterPause = async (client) => {
    await sleep(PAUSE_MS.shortest + Math.random() * (PAUSE_MS.longest - PAUSE_MS.shortest));
    return echo(client);
  };
  const ms = await withPaths((clients) => interleaved(rounds, clients, afterPause), ['direct', 'byte pipe', 'relay']);
  const ratio = ms.relay / ms['byte pipe'];
  return [{ measure: 'A call after a pause, p50', medians: figures(ms, 'ms'), ...atMost(1.3, 'the byte pipe', ratio) }];
}
