import { definitionHash } from '../../catalog/pins.ts';
import { chooseVersions } from '../../catalog/records.ts';
import { readClients } from '../../clients/discover.ts';
import type { Redactor } from '../../core/redaction/redactor.ts';
import { projectName } from '../../packages/python.ts';
import type { Context } from '../../servers/context.ts';
import { loggedName } from '../../servers/load.ts';
import { isProblem, type Notice, type Plan } from '../../sync/engine/plan.ts';
import { fetchLatest } from '../../transports/versions/fetch-latest.ts';
import { packageCommandOf } from '../../versions/command.ts';
import { withRelease } from '../../versions/held.ts';
import { patchServer } from '../inventory/patch-server.ts';
import { logEvent } from '../supervision/log-event.ts';
import { type CopyEffect, takeEffect } from '../supervision/take-effect.ts';
import { asOneChange } from '../sync/one-change.ts';
import { isOfInventory } from './entries.ts';
import { deedOf, type Move, noticeAbout } from './moves.ts';
import { logOf, setsOf } from './standing.ts';
import type { TriedMove } from './trial.ts';

interface Patched {
  plan: Plan;
  /** The moves that nothing stood in the way of. */
  made: Move[];
}

/** Previews or writes each move's arguments. */
export async function patchAll(context: Context, moves: readonly Move[], write: boolean): Promise<Patched> {
  const plan: Plan = { action: 'edit', written: write, ok: true, files: [], notices: [] };
  const made: Move[] = [];
  const withInventory = moves.some(({ entry }) => isOfInventory(entry.server));
  for (const move of moves) {
    const { files, notices } = await patchServer(
      context,
      move.entry.server,
      { args: move.args },
      { write, withInventory },
    );
    // An entry that stays unpinned takes its release even if it is not ours to write.
    const isEdit = move.args !== move.entry.args;
    plan.files.push(...files);
    if (isEdit) plan.notices.push(...notices.filter(({ kind }) => kind !== 'unchanged'));
    if (isEdit && (notices.some(isProblem) || files.length === 0)) plan.ok = false;
    else made.push(move);
  }
  return { plan, made };
}

/** Up to two entries of the history: `undo` goes back to the old version, pinned, and a second one takes that pin away. */
async function write(context: Context, moves: readonly Move[], lead: Move): Promise<Patched> {
  const { server, called } = lead.entry;
  const pins = moves.flatMap((move) => {
    const { entry, from, pinsFirst, packages } = move;
    return pinsFirst && from !== null
      ? { ...move, args: withRelease(entry.called, entry.args, from, packages.from) }
      : [];
  });
  const pinning = { action: 'edit', summary: `${server.name}: pin ${called.name} at ${pins[0]?.from}` } as const;
  await asOneChange(context, pinning, () => patchAll(context, pins, true));
  const summary = `${server.name}: ${called.name} ${deedOf(lead)}`;
  return asOneChange(context, { action: 'edit', summary }, async ({ keep }) => {
    const written = await patchAll(context, moves, true);
    if (written.made.length > 0) await keep();
    return written;
  });
}

/** Has an unpinned entry's runner fetch the release now, which a relay would otherwise put off for up to a day. */
async function fetchFor(context: Context, { entry, args, to }: Move): Promise<Notice[]> {
  const { called, stateDir } = entry;
  const launch =
    args === entry.args ? entry.launch : { ...entry.launch, args: withRelease(called, entry.launch.args, 'latest') };
  const got = await fetchLatest({ launch, called: packageCommandOf(launch) ?? called, stateDir }, context.signal);
  if (got === undefined || got === to) return [];
  return [
    {
      ...noticeAbout(entry, 'failed', `${called.runner} still has ${got}.`),
      ways: [{ kind: 'pin-version', name: entry.server.name, version: to }],
    },
  ];
}

/** Both versions, so that going back raises no warning either. */
function acceptTools({ stateDir }: Context, { move: { entry }, before, after }: TriedMove): void {
  const { kind, name } = entry.called;
  // A pinned Python package goes by the entry's spelling, and an unpinned one by its own.
  const names = [...new Set([name, kind === 'npm' ? name : projectName(name)])];
  const chosen = [after, ...(before ? [before] : [])].flatMap(({ version, tools }) =>
    names.map((spelling) => ({ package: `${spelling}@${version}`, hashes: (tools ?? []).map(definitionHash) })),
  );
  chooseVersions(stateDir, loggedName(entry.server), chosen);
}

function record(context: Context, move: Move): void {
  const { entry, from, to, packages } = move;
  if (from !== null && packages.from) setsOf(entry).note(from, packages.from);
  logOf(entry).note(from === null ? [to] : [to, from], null);
  const event = { type: 'notice', message: `The user switched ${entry.called.name} ${deedOf(move)}.` } as const;
  for (const server of entry.servers) {
    const projects = server.relays.length > 0 ? server.relays.map(({ project }) => project) : [server.project];
    for (const project of new Set(projects))
      logEvent(context, { name: loggedName(server), client: server.client, project }, 'update', event);
  }
}

/** Writes the moves, and has every live copy restart once it holds no call. */
export async function switchVersions(
  context: Context,
  tried: readonly TriedMove[],
  lead: Move,
  redactor: Redactor,
): Promise<Plan & { copies: CopyEffect[]; outcome: 'updated' | 'refused' }> {
  for (const one of tried) acceptTools(context, one);
  const { plan, made } = await write(
    context,
    tried.map(({ move }) => move),
    lead,
  );
  const switched: Move[] = [];
  for (const move of made) {
    const problems = move.follows ? await fetchFor(context, move) : [];
    plan.notices.push(...problems);
    if (problems.length === 0) switched.push(move);
  }
  if (switched.length === 0) return { ...plan, ok: false, copies: [], outcome: 'refused' };
  for (const move of switched) record(context, move);
  const running = switched.flatMap(({ entry }) => entry.servers);
  const changed = { name: lead.entry.server.name, running, reading: readClients(context), redactor };
  const copies = await takeEffect(context, changed, plan, { relaunches: () => true });
  const ok = plan.ok && !plan.notices.some(isProblem) && copies.every(({ outcome }) => outcome !== 'failed');
  return { ...plan, ok, copies, outcome: 'updated' };
}
