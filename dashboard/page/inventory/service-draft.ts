import { UsageError } from '../../../src/core/errors.ts';
import type { JsonObject } from '../../../src/core/json.ts';
import type { ServiceCommand, ServiceEntry } from '../../../src/core/settings.ts';
import type { ServiceChoices } from '../../../src/operations/services/edit-service.ts';
import { joinWords, splitWords } from '../../../src/repair/facts/words.ts';
import { type Pair, pairChanges, storedPairs } from '../edit/draft.ts';

export type ProbeKind = keyof ServiceEntry['probe'];

/** A host service as the form holds it. */
export interface ServiceDraft {
  start: string;
  cwd: string;
  env: Pair[];
  probeKind: ProbeKind;
  probe: string;
  stop: string;
  match: string;
  seconds: string;
  label: string;
  why: string;
  requires: string[];
}

const lineOf = ({ command, args = [] }: Partial<ServiceCommand> = {}): string =>
  command === undefined ? '' : joinWords([command, ...args]);

export function draftOf({ entry, variables }: ServiceChoices): ServiceDraft {
  const probeKind = (['http', 'process'] as const).find((kind) => entry?.probe[kind] !== undefined) ?? 'tcp';
  return {
    start: lineOf(entry?.start),
    cwd: entry?.start.cwd ?? '',
    env: storedPairs(variables),
    probeKind,
    probe: String(entry?.probe[probeKind] ?? ''),
    stop: lineOf(entry?.stop),
    match: entry?.stop?.match ?? '',
    seconds: entry?.startTimeoutMs === undefined ? '' : String(entry.startTimeoutMs / 1000),
    label: entry?.label ?? '',
    why: entry?.why ?? '',
    requires: entry?.requires ?? [],
  };
}

function commandOf(line: string, which: string): JsonObject {
  const [command, ...args] = splitWords(line) ?? [];
  if (command === undefined || /^\w+=/.test(command)) {
    const ways = 'Give only a program and its arguments, or write it as sh -c "your line".';
    throw new UsageError(`The ${which} command needs a shell, and none is started for it. ${ways}`);
  }
  return { command, args: args.length > 0 ? args : null };
}

function stopOf({ stop, match }: ServiceDraft): JsonObject | null {
  if (stop.trim() !== '') return { ...commandOf(stop, 'stop'), match: match.trim() || null };
  return match.trim() === '' ? null : { command: null, args: null, cwd: null, env: null, match: match.trim() };
}

function probeOf({ probeKind, probe }: ServiceDraft): JsonObject {
  const text = probe.trim();
  const value = probeKind === 'tcp' && /^\d+$/.test(text) ? Number(text) : text;
  return { http: null, tcp: null, process: null, [probeKind]: value };
}

function millisecondsOf(seconds: string): number | null {
  if (seconds.trim() === '') return null;
  if (!(Number(seconds) > 0)) throw new UsageError('Give the time to start as a number of seconds.');
  return Math.round(Number(seconds) * 1000);
}

/** Only what the user changed, so that what was edited elsewhere meanwhile stays. */
export function changesOf(before: ServiceDraft, after: ServiceDraft): JsonObject {
  const differs = (...fields: (keyof ServiceDraft)[]): true | undefined =>
    fields.some((field) => String(before[field]) !== String(after[field])) || undefined;
  const text = (field: 'cwd' | 'label' | 'why'): unknown => differs(field) && (after[field].trim() || null);
  return {
    label: text('label'),
    why: text('why'),
    requires: differs('requires') && (after.requires.length > 0 ? after.requires : null),
    start: {
      ...(differs('start') && commandOf(after.start, 'start')),
      cwd: text('cwd'),
      env: pairChanges(before.env, after.env),
    },
    stop: differs('stop', 'match') && stopOf(after),
    probe: differs('probeKind', 'probe') && probeOf(after),
    startTimeoutMs: differs('seconds') && millisecondsOf(after.seconds),
  };
}
