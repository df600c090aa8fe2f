import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { termsOf } from '../../../plugins/client-terms.ts';
import type { PathRule } from '../../../plugins/descriptor.ts';
import { attempt } from '../../core/attempt.ts';
import type { ClientTerms } from '../../core/diagnosis.ts';
import { type JsonObject, listAt, stringAt, valueAt } from '../../core/json.ts';
import { installRoot } from '../../system/bundles.ts';
import { existingPaths } from '../../system/glob.ts';
import { readJsonObject } from '../../system/json-file.ts';

/** What every relay needs of a client's descriptor. The build writes these out, so that no relay loads the schema. */
export interface ClientSummary {
  id: string;
  /** The files that may hold its servers. A project's are relative. */
  paths: PathRule[];
  startupLimitMs?: number;
  startupLimitVariable?: string;
  /** The fields in which an entry sets its own start-up limit, or says that it is required. */
  startupFields: string[];
  disclaimsServers?: true;
  terms: ClientTerms;
}

export const summariesFile = (): string => join(installRoot(), 'dist', 'clients.json');

/** Takes a descriptor as it is written, since a user's has not been validated. */
export function summarise(descriptor: JsonObject): ClientSummary {
  const { startupLimitMs } = descriptor;
  const rules = listAt(descriptor, 'files');
  const fields = [descriptor, ...rules].flatMap((holder) => [
    stringAt(holder, 'entry', 'timeout', 'field'),
    stringAt(holder, 'entry', 'required'),
  ]);
  return {
    id: stringAt(descriptor, 'id') ?? '',
    paths: rules.flatMap((rule) => (valueAt(rule, 'scope') === 'plugin' ? [] : [valueAt(rule, 'path') as PathRule])),
    startupLimitMs: typeof startupLimitMs === 'number' ? startupLimitMs : undefined,
    startupLimitVariable: stringAt(descriptor, 'startupLimitVariable'),
    startupFields: [...new Set(fields.filter((field) => field !== undefined))],
    disclaimsServers: descriptor.disclaimsServers === true || undefined,
    terms: termsOf(descriptor),
  };
}

/** The built-in clients and the user's own, by id. */
export function loadSummaries(stateDir: string): Map<string, ClientSummary> {
  const builtin: ClientSummary[] = JSON.parse(readFileSync(summariesFile(), 'utf8'));
  // `doctor` reports a broken descriptor.
  const own = existingPaths(join(stateDir, 'plugins', '*.json')).flatMap(
    (file) => attempt(() => summarise({ id: basename(file, '.json'), ...readJsonObject(file) })) ?? [],
  );
  return new Map([...builtin, ...own].map((client) => [client.id, client]));
}
