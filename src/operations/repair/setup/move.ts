import { readClients } from '../../../clients/discover.ts';
import { readMarks } from '../../../config/secrets-redactor.ts';
import { UserError, unlessRefused } from '../../../core/errors.ts';
import { valueAt } from '../../../core/json.ts';
import { secretsIn } from '../../../core/redaction/redactor.ts';
import { redactedDiff } from '../../../files/diff.ts';
import { executePlan } from '../../../sync/engine/execute.ts';
import { serversTarget } from '../../../sync/engine/target.ts';
import { Safeguards } from '../../../sync/safeguards/safeguards.ts';
import { canonical } from '../../../system/folders.ts';
import { readConfigText } from '../../../system/text-file.ts';
import { trackingRepository } from '../../../system/tracked.ts';
import { changeWholeFile } from '../../sync/one-change.ts';
import type { SetupRepair } from '../setup-repair.ts';
import { keepingComments } from './comments.ts';
import type { IgnoredGroup } from './ignored.ts';
import { type EntryMove, type MovedEntry, movedWithin, withEntries, withoutEntries } from './move-edits.ts';
import { checkWritten, reloadStep, sentences } from './outcome.ts';
import { readInAnyDialect, respelled } from './respell.ts';
import { isInScope, quotedNames, type SetupSearch } from './search.ts';

const isWithinFile = ({ file, home }: IgnoredGroup): boolean => canonical(file) === canonical(home.path);

/** A project's file of servers is made to be committed, and its local settings are not. */
function wouldShareSecret(
  { context, running }: SetupSearch,
  group: IgnoredGroup,
  { name, value }: MovedEntry,
): boolean {
  const { file, home } = group;
  const entry = isWithinFile(group) ? undefined : readInAnyDialect(name, value, running.known.clients);
  if (!entry || secretsIn(entry, readMarks(context.stateDir)).length === 0) return false;
  const isShared = home.project !== null || trackingRepository(context, home.path) !== undefined;
  return isShared && trackingRepository(context, file) === undefined;
}

function diffOf({ running }: SetupSearch, group: IgnoredGroup, move: EntryMove): string {
  const { file, home } = group;
  const { redactor } = running.known;
  const source = readConfigText(file) ?? '';
  if (isWithinFile(group)) return redactedDiff(file, source, movedWithin(move, source), redactor);
  const before = readConfigText(home.path);
  const added = redactedDiff(home.path, before, withEntries(move, source, before).text, redactor);
  return [added, redactedDiff(file, source, withoutEntries(move, source), redactor)].filter(Boolean).join('\n');
}

/** The new place is written first, so that an entry is never in neither. */
async function write({ context, running }: SetupSearch, group: IgnoredGroup, move: EntryMove): Promise<void> {
  const { file, home } = group;
  if (!isWithinFile(group)) {
    const source = readConfigText(file) ?? '';
    const job = { target: serversTarget(context, home), edit: (text?: string) => withEntries(move, source, text) };
    const { redactor } = running.known;
    const plan = await executePlan(context, {
      action: 'repair',
      write: true,
      redactor,
      mayStart: async () => false,
      jobs: () => [job],
    });
    if (!plan.ok) checkWritten(plan);
  }
  const edit = (text = ''): string => (isWithinFile(group) ? movedWithin : withoutEntries)(move, text);
  checkWritten(await changeWholeFile(context, { file, client: home.client.id, edit }, { write: true }));
}

/** Throws unless the client now has them all. Says which of them still wait for the user. */
function checkLoaded({ context }: SetupSearch, { home }: IgnoredGroup, names: readonly string[]): string | undefined {
  const found = readClients(context).readings.get(home.client.id)?.found ?? [];
  const loaded = found.flatMap(({ server }) =>
    server.file === home.path && names.includes(server.name) ? server : [],
  );
  const missing = names.filter((name) => !loaded.some((server) => server.name === name));
  if (missing.length > 0) throw new UserError(`${home.client.name} would still not load ${quotedNames(missing)}.`);
  const waiting = loaded.flatMap(({ name, approved }) => (approved ? [] : name));
  return waiting.length > 0 ? `Approve ${quotedNames(waiting)} when ${home.client.name} asks.` : undefined;
}

function repairOf(search: SetupSearch, group: IgnoredGroup, move: EntryMove): SetupRepair {
  const { file, key, home } = group;
  const { client, dialect } = home;
  const names = move.entries.map(({ name }) => name);
  const from = key.length > 0 ? `\`${key.join('.')}\`` : 'the top level';
  const way = isWithinFile(group)
    ? `from ${from} to \`${dialect.sections[0]?.key.join('.')}\` in ${file}`
    : `from ${file} to ${home.path}`;
  return {
    kind: isWithinFile(group) ? 'ignored-key' : 'ignored-file',
    names,
    client: client.id,
    summary: `Move ${quotedNames(names)} ${way}, where ${client.name} looks for servers.`,
    diff: diffOf(search, group, move),
    async apply() {
      let approval: string | undefined;
      const copy = await keepingComments(search.context, { file, format: dialect.format }, async () => {
        await write(search, group, move);
        approval = checkLoaded(search, group, names);
      });
      return sentences(copy, approval, reloadStep(client, names));
    },
  };
}

/** Moves ignored servers to where their client looks, in the same scope. One that cannot go there unharmed stays. */
export function moveRepairs(search: SetupSearch, ignored: readonly IgnoredGroup[]): SetupRepair[] {
  const { context } = search;
  const { reading } = search.running.known;
  const safeguards = new Safeguards(context, reading);
  const taken = new Set<string>();
  const placeOf = ({ home }: IgnoredGroup, name: string): string => `${canonical(home.path)}\n${name}`;
  return ignored.flatMap((group) => {
    const { key, home } = group;
    const moveOf = (entries: MovedEntry[]): EntryMove => ({
      key,
      entries,
      target: serversTarget(context, home),
      safeguards,
    });
    const entries = group.names.flatMap((name) => {
      if (!isInScope(search, { name }) || taken.has(placeOf(group, name))) return [];
      const value = valueAt(group.values, name);
      const entry = { name, value, placed: respelled(context, home, { name, value }, reading.clients) };
      if (entry.placed === undefined || wouldShareSecret(search, group, entry)) return [];
      return unlessRefused(() => diffOf(search, group, moveOf([entry]))) ? entry : [];
    });
    for (const { name } of entries) taken.add(placeOf(group, name));
    return (entries.length > 0 && unlessRefused(() => repairOf(search, group, moveOf(entries)))) || [];
  });
}
