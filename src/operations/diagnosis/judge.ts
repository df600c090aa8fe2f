import { count } from '../../core/text.ts';
import { plainDiagnosis as plain } from '../../diagnosis/verdict.ts';
import { describeCopy } from '../../servers/copies/copy.ts';
import type { Evidence } from './evidence.ts';
import { byCopyFault, byMissingCopy, byUnprovenCopy } from './judgement/clients-copy.ts';
import { ageOf, broken, type Conclusion } from './judgement/conclusion.ts';
import { byFreshCopy, byTolerantProbe } from './judgement/fresh-copy.ts';
import { byLogsAlone, byRecentDrop } from './judgement/history.ts';

function healthy({ probe, copy, otherCopies, server, now }: Evidence): Conclusion {
  const tools = probe ? `, with ${count(probe.tools.length, 'tool')}` : '';
  if (copy?.relay && probe?.via === 'launch') {
    const summary = `${describeCopy(copy)} is idle until its next call. A fresh copy starts and answers${tools}, so its entry is sound.`;
    return { condition: 'working', diagnosis: plain('healthy', summary, 'Nothing to fix.'), source: 'probe' };
  }
  const isSeen = copy && (copy.relay || (copy.window && copy.calls.kind === 'working'));
  const lastCall =
    isSeen && copy.calls.kind === 'working' && `Its last call was answered ${ageOf(copy.calls.time, now)}.`;
  const unseen = otherCopies.some(({ isRunning }) => isRunning)
    ? ''
    : " We see no client's copy of it, so this says nothing about one.";
  const summary = isSeen
    ? `${describeCopy(copy)} is ${probe ? 'connected and answers' : 'running'}${tools}.`
    : `A fresh copy starts and answers${tools}, so its entry is sound.${unseen}`;
  const ifLost = server.configured?.distrust?.reason ?? 'If a client has lost it, reconnect it there.';
  const fix = isSeen ? 'Nothing to fix.' : ifLost;
  const diagnosis = plain('healthy', lastCall ? `${summary} ${lastCall}` : summary, fix);
  return { condition: 'working', diagnosis, source: probe ? 'probe' : 'client log' };
}

function weigh(evidence: Evidence): Conclusion {
  const { copy, preflight, probe } = evidence;
  const faulty = byFreshCopy(evidence) ?? byCopyFault(evidence);
  if (faulty) return faulty;
  if (!probe && !copy?.relay && !copy?.isRunning && evidence.untried) return byLogsAlone(evidence);
  if (probe && preflight?.placeholder) return broken(preflight.placeholder, 'preflight');
  return (
    byTolerantProbe(evidence) ??
    byUnprovenCopy(evidence) ??
    byMissingCopy(evidence) ??
    byRecentDrop(evidence) ??
    healthy(evidence)
  );
}

/** Weighs the evidence. The client's own copy comes first, and what happens now outweighs what a log remembers. */
export function judge(evidence: Evidence): Conclusion {
  const conclusion = weigh(evidence);
  const { holder, copy } = evidence;
  if (conclusion.diagnosis.isUnsure && !copy?.fault) return { ...conclusion, condition: 'unchecked' };
  if (!holder || conclusion.diagnosis.cause !== 'resource-in-use') return conclusion;
  if (!holder.isWorkingCopy || copy?.fault)
    return { ...conclusion, diagnosis: { ...conclusion.diagnosis, fix: holder.fix } };
  const summary = `It was not tried, as a second copy cannot start while ${holder.description}.`;
  const diagnosis = plain('unknown', summary, 'Nothing to do, unless two clients need it at once.');
  return { condition: 'unchecked', diagnosis, source: 'probe' };
}
