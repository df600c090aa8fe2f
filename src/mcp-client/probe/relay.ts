import { askRelay } from '../../control/client.ts';
import type { RelayStatus } from '../../control/protocol.ts';
import type { Diagnosis } from '../../core/diagnosis.ts';
import { messageOf } from '../../core/errors.ts';
import type { Machine } from '../../core/machine.ts';
import { plainDiagnosis, quoted } from '../../diagnosis/verdict.ts';
import { TOOLS_LIST } from '../../protocol/methods.ts';
import { memoryOf, nothingSeen, PROBED_LISTS, STRAY_LINES_KEPT } from './observe.ts';
import { type Probed, type ProbeSubject, toProbed } from './report.ts';

function diagnose({ state, lastFailure }: RelayStatus, refusal: string): Diagnosis {
  if (lastFailure && state !== 'connected') {
    const { time: _time, ...diagnosis } = lastFailure;
    return diagnosis;
  }
  const summary = `The server is ${state}, and its relay could not list its tools: ${quoted(refusal)}.`;
  return plainDiagnosis('unknown', summary, 'Read its history, and restart it.', [refusal]);
}

/** Reports on the copy of a server that a client is using, by asking its relay. Nothing is started twice. */
export async function probeRelay(
  machine: Machine,
  before: RelayStatus,
  subject: ProbeSubject,
  skipsMemory = false,
): Promise<Probed> {
  const seen = nothingSeen();
  let refusal: string | undefined;
  for (const kind of PROBED_LISTS) {
    try {
      seen.lists[kind.capability] = (await askRelay(machine, before.relay, 'list', { list: kind.capability })).items;
    } catch (error) {
      if (kind === TOOLS_LIST) {
        refusal = messageOf(error);
        break;
      }
      seen.warnings.push(messageOf(error));
    }
  }
  // The client may have left meanwhile, and taken the relay with it.
  const [status, output] = await Promise.all([
    askRelay(machine, before.relay, 'status', {}).catch(() => before),
    askRelay(machine, before.relay, 'output', {}).catch(() => ({ stderr: '', stdout: '' })),
  ]);
  const { protocolVersion, startMs, strayLines, pid } = status;
  const live = {
    ...seen,
    greeting: protocolVersion === null ? null : { protocolVersion, serverInfo: null },
    startMs,
    memoryBytes: skipsMemory ? null : await memoryOf(pid ?? undefined, machine.platform),
    strayLines,
    straySample: output.stdout.split('\n').filter(Boolean).slice(0, STRAY_LINES_KEPT),
    stderr: output.stderr,
  };
  return toProbed(live, refusal === undefined ? null : diagnose(status, refusal), subject);
}
