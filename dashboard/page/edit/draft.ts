import type { JsonObject } from '../../../src/core/json.ts';
import { MASK } from '../../../src/core/redaction/harmless.ts';
import type { Transport } from '../../../src/core/servers.ts';
import type { EditableServer, EditTarget } from '../../../src/operations/editing/editable.ts';
import { linesOf } from '../format.ts';
import type { Bound } from '../ui/fields.tsx';
import type { ShareOption } from './sharing.ts';

const MINUTE_MS = 60_000;

/** A variable or a header. The page is never told a stored value, so an empty one stands for it. */
export interface Pair {
  name: string;
  value: string;
  isStored: boolean;
}

/** `id` stays with an argument while others come and go. */
export interface Argument {
  id: number;
  text: string;
}

/** What a server starts, as the form holds it. */
export interface LaunchDraft {
  transport: Transport;
  command: string;
  args: Argument[];
  cwd: string;
  env: Pair[];
  url: string;
  headers: Pair[];
  enabled: boolean;
}

export interface OptionsDraft {
  why: string;
  notes: string;
  supervise: boolean;
  share: ShareOption;
  projects: string;
  idleMinutes: string;
  trace: boolean;
  watch: boolean;
  watched: string;
}

/** Gives a field its value in a draft, and a way to change it. */
export type Binder<Draft> = <Key extends keyof Draft>(key: Key) => Omit<Bound<Draft[Key]>, 'label'>;

export function binderOf<Draft>(draft: Draft, update: (change: (latest: Draft) => Draft) => void): Binder<Draft> {
  return (key) => ({ value: draft[key], onChange: (value) => update((latest) => ({ ...latest, [key]: value })) });
}

export const storedPairs = (names: readonly string[] = []): Pair[] =>
  names.map((name) => ({ name, value: '', isStored: true }));

export function launchDraftOf(target?: EditTarget): LaunchDraft {
  return {
    transport: target?.transport ?? 'stdio',
    command: target?.command ?? '',
    args: target?.args.map((text, id) => ({ id, text })) ?? [],
    cwd: target?.cwd ?? '',
    env: storedPairs(target?.envNames),
    url: target?.url ?? '',
    headers: storedPairs(target?.headerNames),
    enabled: target?.enabled ?? true,
  };
}

export function optionsDraftOf(options: EditableServer['options'] = {}): OptionsDraft {
  const {
    why = '',
    notes = '',
    supervise = true,
    share = false,
    projects = [],
    trace = false,
    watch,
    health,
  } = options;
  return {
    ...{ why, notes, supervise, share, trace },
    projects: projects.join('\n'),
    idleMinutes: health?.idleStopMs === undefined ? '' : String(health.idleStopMs / MINUTE_MS),
    watch: Boolean(watch),
    watched: Array.isArray(watch) ? watch.join('\n') : '',
  };
}

export function pairChanges(before: readonly Pair[], after: readonly Pair[]): JsonObject | undefined {
  const removed = before
    .filter(({ name }) => !after.some((pair) => pair.name === name))
    .map(({ name }) => [name, null]);
  if (after.some(({ name, value }) => name.trim() === '' && value !== '')) throw new Error('Each value needs a name.');
  const names = after.map(({ name }) => name.trim()).filter(Boolean);
  // Not quoted, since a whole `NAME=value` may hold a secret, which as a name nothing would mask.
  if (after.some(({ name, isStored }) => !isStored && /=|:\s/.test(name)))
    throw new Error('A name has its value in it. Move the value to the field beside it.');
  const repeated = names.find((name, index) => names.indexOf(name) < index);
  if (repeated) throw new Error(`${repeated} is there twice. Remove one of the two.`);
  const typed = after.filter(({ name, value, isStored }) => (isStored ? value : name.trim()) !== '');
  const changes = [...removed, ...typed.map(({ name, value }) => [name.trim(), value])];
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}

/** Hidden values that look alike are known by their order alone, so one that moves up would get another's value. */
function checkMasks(before: readonly Argument[], after: readonly Argument[]): void {
  const looks = (args: readonly Argument[]): { id: number; look: string }[] =>
    args.flatMap(({ id, text }, at) =>
      text.includes(MASK) ? { id, look: text === MASK ? `${args[at - 1]?.text} ${text}` : text } : [],
    );
  const [old, now] = [looks(before), looks(after)];
  const holdsThePlaceOf = ({ id, look }: (typeof now)[number]): boolean =>
    old.some((other) => other.look === look && other.id < id && !now.some((kept) => kept.id === other.id));
  const takesOver = now.find((one) => holdsThePlaceOf(one) && after.findIndex(({ id }) => id === one.id) !== one.id);
  if (takesOver)
    throw new Error(`"${takesOver.look}" cannot be told from the one that you removed. Type its value again.`);
}

/** Only what the user changed, so that neither a mask nor a stale value is ever sent over a stored one. */
export function launchChanges(before: LaunchDraft, after: LaunchDraft): JsonObject {
  const changed = <Value>(field: keyof LaunchDraft, value: Value): Value | undefined =>
    before[field] === after[field] ? undefined : value;
  const text = (field: 'command' | 'cwd' | 'url'): string | null | undefined =>
    changed(field, after[field].trim() || null);
  const enabled = changed('enabled', after.enabled ? null : false);
  if (after.transport !== 'stdio') {
    const transport = changed('transport', after.transport);
    return { url: text('url'), transport, headers: pairChanges(before.headers, after.headers), enabled };
  }
  checkMasks(before.args, after.args);
  const [oldArgs, args] = [before, after].map((draft) => draft.args.map((arg) => arg.text));
  const sendsArgs = JSON.stringify(oldArgs) !== JSON.stringify(args);
  return {
    command: text('command'),
    args: sendsArgs ? (args?.length ? args : null) : undefined,
    cwd: text('cwd'),
    env: pairChanges(before.env, after.env),
    enabled,
  };
}

function idleStopOf(minutes: string): number | null {
  if (minutes.trim() === '') return null;
  if (!(Number(minutes) >= 0 && Number.isFinite(Number(minutes))))
    throw new Error('The idle stop takes a number of minutes, such as 10.');
  return Math.round(Number(minutes) * MINUTE_MS);
}

/** Only what the user changed. Null removes an option, so that its default holds again. */
export function optionChanges(options: EditableServer['options'], after: OptionsDraft): JsonObject {
  const before = optionsDraftOf(options);
  const changed = <Value>(field: keyof OptionsDraft, value: Value): Value | undefined =>
    before[field] === after[field] ? undefined : value;
  const paths = (text: string): string[] | null => (text.trim() ? linesOf(text).map((line) => line.trim()) : null);
  const watch = after.watch ? (paths(after.watched) ?? true) : null;
  const idleStopMs = idleStopOf(after.idleMinutes);
  const keepsHealth = idleStopMs !== null || Object.keys(options.health ?? {}).length > 1;
  return {
    why: changed('why', after.why.trim() || null),
    notes: changed('notes', after.notes.trim() || null),
    supervise: changed('supervise', after.supervise ? null : false),
    // A written `false` also ends the suggestions to share.
    share: changed('share', after.share),
    projects: changed('projects', paths(after.projects)),
    health: changed('idleMinutes', keepsHealth ? { idleStopMs } : null),
    trace: changed('trace', after.trace || null),
    watch: before.watch === after.watch ? changed('watched', watch) : watch,
  };
}
