import type { Diagnosis } from '../../core/diagnosis.ts';
import { plainDiagnosis } from '../../diagnosis/verdict.ts';
import type { Outage } from './outage.ts';

const seconds = (ms: number): string => `${Math.round(ms / 1000)} s`;

export function outageSummary({ waitMs }: Outage): string {
  return `npx cannot reach its registry, and tries for at least ${seconds(waitMs)} before it starts the cached copy.`;
}

/** For a client that gives up before npx falls back on its cache. */
export function diagnoseOutage(outage: Outage, name: string, limitMs: number | undefined): Diagnosis {
  const limit = limitMs === undefined ? 'Most clients give up sooner.' : `The client waits only ${seconds(limitMs)}.`;
  const summary = `${outageSummary(outage)} ${limit}`;
  const fix = `Restore the network, put --prefer-offline after npx, or adopt ${name}: a relay starts the cached copy at once.`;
  return plainDiagnosis('slow-start', summary, fix, [outage.evidence]);
}
