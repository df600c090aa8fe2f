// What the log keeps as JSON beside its columns.

import type { Cause, Diagnosis } from '../core/diagnosis.ts';
import { tryParseJson } from '../core/json.ts';
import { flag, listOf, nullable, number, optional, type Schema, stored, text } from '../core/schema.ts';
import type { LogLine, ServerEvent } from './events.ts';

// A newer relay may know more causes.
const diagnosis = optional(
  stored<Diagnosis>({
    cause: text as Schema<Cause>,
    permanent: flag,
    summary: text,
    fix: text,
    evidence: listOf(text),
    lacksGrant: optional(flag),
    isUnsure: optional(flag),
  }),
);

export const EVENT_DETAIL = stored<Omit<ServerEvent, 'type'> & { redaction?: number }>({
  message: optional(text),
  diff: optional(text),
  pid: optional(number),
  exitCode: optional(number),
  signal: optional(text),
  stderr: optional(text),
  diagnosis,
  redaction: optional(number),
});

export const LINE_DETAIL = stored<Omit<LogLine, 'time' | 'kind' | 'text' | 'tool' | 'ok'>>({
  ms: nullable(number),
  bytes: optional(number),
  arguments: optional(text),
  result: optional(text),
  refused: optional(flag),
  diagnosis,
});

/** Undefined where it is not what we write, so that one such row does not cost the reader all others. */
export function parseDetail<T>(json: string, schema: Schema<T>): T | undefined {
  const detail = tryParseJson(json);
  return schema.faultsOf(detail, []).length === 0 ? (detail as T) : undefined;
}
