// Parts of an entry under a key that its client does not read.
import { extname } from 'node:path';
import { parseConfig } from '../../../plugins/formats/index.ts';
import { attempt } from '../../core/attempt.ts';
import { isObject, type JsonObject, valueAt } from '../../core/json.ts';
import { joined, type LaunchPatch, type WrittenLaunch } from '../../core/launch-patch.ts';
import { readConfigText } from '../../system/text-file.ts';
import type { Candidate, FailingLaunch } from '../candidate.ts';
import { plainName, splitWords } from '../facts/words.ts';

const FOR_VARIABLES = /^(?:env(?:s|iron|iro(?:n?ment|mnent)s?)?(?:var(?:iable)?s)?|var(?:iable)?s)$/;
const FOR_ARGUMENTS = /^(?:(?:command)?arg(?:s|v|uments?)?|param(?:eter)?s)$/;
const FOR_FOLDER = /^(?:cwd|(?:work(?:ing)?)?dir(?:ectory)?)$/;
const VARIABLE = /^[A-Z][A-Z\d]*(?:_[A-Z\d]+)+$/;

const isScalar = (value: unknown): boolean => ['string', 'number', 'boolean'].includes(typeof value);

function rawEntry({ server: { configured, descriptor } }: FailingLaunch): JsonObject {
  if (!configured || !descriptor || configured.definition) return {};
  // A client may read files of another format beside its own.
  const format = /^\.jsonc?$/.test(extname(configured.file)) ? 'json' : descriptor.format;
  const document = attempt(() => parseConfig(format, readConfigText(configured.file) ?? ''));
  const entry = valueAt(document, ...configured.location.entry);
  return isObject(entry) ? entry : {};
}

/** From a map, or from a list of `NAME=value`. */
function variablesIn(value: unknown): [string, string][] {
  const listed = Array.isArray(value) ? value.map((item) => /^(\w+)=(.*)$/s.exec(String(item))?.slice(1) ?? []) : [];
  const pairs = isObject(value) ? Object.entries(value) : listed;
  return pairs.every(([, each]) => isScalar(each)) ? pairs.map(([name, each]) => [String(name), String(each)]) : [];
}

function moved(key: string, value: unknown, written: WrittenLaunch): LaunchPatch | undefined {
  const name = plainName(key);
  if (FOR_ARGUMENTS.test(name) && written.args.length === 0) {
    const args = typeof value === 'string' ? splitWords(value) : value;
    return Array.isArray(args) && args.length > 0 && args.every(isScalar) ? { args: args.map(String) } : undefined;
  }
  if (FOR_FOLDER.test(name)) return typeof value === 'string' && written.cwd === null ? { cwd: value } : undefined;
  const variables = variablesIn(FOR_VARIABLES.test(name) ? value : VARIABLE.test(key) && { [key]: value });
  const added = variables.filter(([each]) => !Object.hasOwn(written.env, each));
  if (added.length === 0) return undefined;
  // Where the two disagree, the key stays, so that neither value is lost.
  const disagrees = variables.some(([each, text]) => (written.env[each] ?? text) !== text);
  return { env: Object.fromEntries(added), ...(disagrees && { dropKeys: [] }) };
}

export function wrongKeys(failing: FailingLaunch): Candidate[] {
  const shape = failing.server.descriptor?.entry;
  const read = [shape?.stdio.env, shape?.stdio.args, shape?.stdio.cwd, shape?.forward];
  const moves = Object.entries(rawEntry(failing)).flatMap(([key, value]) => {
    const patch = read.includes(key) ? undefined : moved(key, value, failing.written);
    return patch ? [{ key, patch }] : [];
  });
  if (moves.length === 0) return [];
  const patch = moves.reduce<LaunchPatch>((all, move) => joined(all, { dropKeys: [move.key], ...move.patch }), {});
  const keys = moves.map(({ key }) => `"${key}"`).join(' and ');
  return [{ kind: 'wrong-key', summary: `Move what stands under ${keys} to where the client reads it.`, patch }];
}
