import { isDeepStrictEqual } from 'node:util';
import { readSlots } from '../../../plugins/entries/read.ts';
import { rankOf } from '../../clients/files.ts';
import { writtenArgv } from '../../clients/launch-view.ts';
import { appliesIn, type Layer, mergedValue } from '../../clients/layers.ts';
import type { ClientEntry } from '../../core/client-entries.ts';
import { valueAt } from '../../core/json.ts';
import { canonical } from '../../system/folders.ts';
import type { EntryChange } from './change.ts';

interface Merged {
  entry: ClientEntry | undefined;
  fault: string | undefined;
}

function merge({ file: { dialect, client } }: EntryChange, layers: readonly Layer[]): Merged {
  const top = layers.at(-1);
  const reading = readSlots(dialect, top ? [{ ...top.slot, value: mergedValue(layers) }] : []);
  const fault = client.invalidEntry === 'fatal' ? (reading.faults[0] ?? reading.rejections[0])?.message : undefined;
  return { entry: reading.entries[0], fault };
}

/** The real server that an entry starts, with or without a relay in front of it. */
function serverOf(entry: ClientEntry | undefined): unknown {
  if (!entry) return undefined;
  const { wrapper, command, args, env, cwd, forwardedEnv, url, headers, headersFromEnv } = entry;
  const launch = url === null ? [command, args, env, cwd, forwardedEnv] : [url, headers, headersFromEnv];
  return [wrapper?.kind === 'inventory' && wrapper.name, ...launch];
}

/** Whether the merged entry starts what was meant: by the edited entry, or by a stronger one that names its own server. */
function keepsMeaning(change: EntryChange, was: Merged, now: Merged, stronger: readonly Layer[]): boolean {
  const { command, env, cwd } = change.file.dialect.entry.stdio;
  const own = change.after.entry;
  const over = mergedValue(stronger);
  const isSame = isDeepStrictEqual(serverOf(was.entry), serverOf(now.entry));
  if (own && [command, 'url'].some((field) => valueAt(over, field) !== undefined)) return isSame;
  if (!own?.wrapper) return true;
  if (!now.entry || !isDeepStrictEqual(writtenArgv(now.entry), writtenArgv(own))) return false;
  if (own.wrapper.kind === 'url') return true;
  if (own.wrapper.kind === 'command') return isSame;
  // The inventory's variables and folder win over those that a client gives its relay.
  const overridden = Object.keys(change.before.entry?.env ?? {}).some((name) => valueAt(over, env, name) !== undefined);
  return !overridden && !(cwd && change.before.entry?.cwd && valueAt(over, cwd) !== undefined);
}

/** Why a client that merges entries field by field would fail, or start something else, after this edit. */
export function mergeObstacle(change: EntryChange, { onlyFatal = false } = {}): string | undefined {
  const { reading, file, name, before, after } = change;
  const all = reading.layers.named(name);
  const isOwn = ({ source }: Layer): boolean => canonical(source.path) === canonical(file.path);
  const others = all.filter((layer) => !isOwn(layer));
  const [model] = others;
  if (!model) return undefined;
  const at = all.some(isOwn)
    ? all.findIndex(isOwn)
    : others.filter(({ source }) => rankOf(source) <= rankOf(file)).length;

  for (const project of new Set([file.project, ...others.map(({ source }) => source.project)])) {
    if (!appliesIn(file, project)) continue;
    const applies = ({ source }: Layer): boolean => appliesIn(source, project);
    const [weaker, stronger] = [others.slice(0, at).filter(applies), others.slice(at).filter(applies)];
    const mergedWith = (value: unknown): Merged => {
      const own = value === undefined ? [] : [{ source: file, slot: { ...model.slot, value } }];
      return merge(change, [...weaker, ...own, ...stronger]);
    };
    const other = stronger.at(-1) ?? weaker.at(-1);
    const [was, now] = [mergedWith(before.value), mergedWith(after.value)];
    if (!other || was.fault) continue;
    const merges = `${file.client.name} merges it field by field with its namesake in ${other.source.path}`;
    if (now.fault) return `${merges}, and would then not start at all there. Rename or remove that entry.`;
    if (!onlyFatal && !keepsMeaning(change, was, now, stronger))
      return `${merges}, and would then start something else there. Rename that entry, or give it every field.`;
  }
  return undefined;
}
