import { isDeepStrictEqual } from 'node:util';
import { JsonOutline } from '../../plugins/formats/json-outline.ts';
import { parseJson } from '../../plugins/formats/json-read.ts';
import { UserError } from '../core/errors.ts';
import { isObject, type JsonObject, valueAt } from '../core/json.ts';
import type { Span } from '../core/json-spans.ts';
import { firstOf } from '../core/listing.ts';
import { faultText, type SchemaFault } from '../core/schema.ts';
import type { Config } from '../core/settings.ts';
import { configSchema } from './schema.ts';
import { serviceFaults } from './service-graph.ts';
import { CONFIG_VERSION } from './settings.ts';

const MAX_FAULTS_SHOWN = 3;

export interface ConfigFault extends SchemaFault {
  /** For a key that appears twice: the earlier value, which the last one hides. */
  hidden?: unknown;
}

/** Whether `later` says all that `earlier` does. */
function includes(later: unknown, earlier: unknown): boolean {
  if (!isObject(earlier) || !isObject(later)) return isDeepStrictEqual(later, earlier);
  return Object.entries(earlier).every(([key, value]) => includes(valueAt(later, key), value));
}

/** The keys that appear twice, unless nothing is lost by that. */
function repeatedKeys(outline: JsonOutline, span: Span, path: readonly string[]): ConfigFault[] {
  if (outline.text[span.start] !== '{') return [];
  const { members } = outline.container(span);
  const lastOf = new Map(members.map(({ step, value }) => [step, value]));
  const read = ({ start, end }: Span): unknown => parseJson(outline.text.slice(start, end));
  return members.flatMap(({ step, value }) => {
    const [at, last = value] = [[...path, String(step)], lastOf.get(step)];
    if (value === last) return repeatedKeys(outline, value, at);
    const hidden = read(value);
    const message = 'It appears twice, and the last hides the first. Join them';
    return includes(read(last), hidden) ? [] : [{ path: at, message, hidden }];
  });
}

/** The one check of a config's text, which has no BOM. Throws where the text cannot be read as a config at all. */
export function validateConfig(text: string): { value: JsonObject; faults: ConfigFault[] } {
  const parsed = parseJson(text);
  const value = parsed === undefined ? {} : parsed;
  if (!isObject(value)) throw new UserError('It must hold a JSON object.');
  if (typeof value.version === 'number' && value.version > CONFIG_VERSION) {
    throw new UserError(`It has format ${value.version}, from a newer mcp-manager. Upgrade to read it.`);
  }
  const outline = new JsonOutline(text);
  const repeated = outline.trail([]).flatMap((top) => repeatedKeys(outline, top, []));
  const misshapen = configSchema.faultsOf(value, []);
  return { value, faults: [...repeated, ...(misshapen.length > 0 ? misshapen : serviceFaults(value as Config))] };
}

export function faultsText(faults: readonly SchemaFault[]): string {
  return `${firstOf(faults.map(faultText), MAX_FAULTS_SHOWN).join('; ')}.`;
}
