import { flagsOf, ownCommand } from '../../config/own-command.ts';
import type { Diagnosis } from '../../core/diagnosis.ts';
import { UserError } from '../../core/errors.ts';
import { shortHash } from '../../core/hash.ts';
import type { ServerSelector } from '../../core/servers.ts';
import { truncate } from '../../core/text.ts';
import type { Principal } from '../../servers/call-target.ts';
import type { Consent, Context } from '../../servers/context.ts';
import { type LoadedServers, loadServers } from '../../servers/load.ts';
import { ambiguity, candidatesFor, prefer } from '../../servers/select.ts';
import { isProblem, type Notice, notice, type Plan } from '../../sync/engine/plan.ts';
import { holdOf } from '../../versions/held.ts';
import type { ProbeLimits } from '../diagnosis/probe.ts';
import type { CopyEffect } from '../supervision/take-effect.ts';
import { sealOf } from '../sync/seal.ts';
import { compareTools, comparisonLines, type VersionComparison } from './comparison.ts';
import { clientsUsing, entriesNamed, type PackageEntry } from './entries.ts';
import { deedOf, type Move, noticeAbout, planMoves } from './moves.ts';
import { standingOf } from './standing.ts';
import { patchAll, switchVersions } from './switch.ts';
import { failsAlike, isUntriable, type TriedMove, tryMoves } from './trial.ts';

/** A dialog in a client has little room. */
const MAX_ELICITED_DIFF = 1500;

export interface UpdateRequest extends ServerSelector, ProbeLimits {
  /** A version or a tag, which pins the entry; `previous`; or `latest`, which unpins it. Absent means the newest. */
  to?: string;
  /** The `seal` of an earlier result that the user has read and agreed to. Only a front that has their click sets it. */
  agreedTo?: string;
}

/** Redacted. */
export interface UpdateResult extends Plan {
  name: string;
  package: string;
  from: string | null;
  to: string | null;
  /** `cannot-start`: that version was tried, and nothing was changed. `refused`: the notices say why nothing was. */
  outcome: 'updated' | 'unchanged' | 'cannot-start' | 'refused' | 'declined' | 'needs-consent';
  clients: string[];
  /** It is unpinned afterwards, and takes later releases by itself. */
  follows: boolean;
  comparison: VersionComparison | null;
  diagnosis: Diagnosis | null;
  /** The present version fails in the same way, so the fault is not the release's. */
  failsBefore: boolean;
  /** Stands for the versions and the change to the files. */
  seal: string | null;
  /** What the user can run: to make the switch where they could not be asked, and after one to go back. */
  commands: string[];
  copies: CopyEffect[];
}

function remarksOnHold({ entry, packages }: Move): Notice[] {
  if (packages.to && packages.to.length > 1)
    return [
      noticeAbout(entry, 'note', 'Its dependencies are held at the versions that worked, until the next update.'),
    ];
  return holdOf(entry.called, entry.args) ? [noticeAbout(entry, 'note', 'Its dependencies are no longer held.')] : [];
}

function remarksOn(tried: TriedMove): Notice[] {
  const { entry, to } = tried.move;
  const summary = tried.after.diagnosis?.summary;
  if (summary === undefined) return [];
  return isUntriable(tried)
    ? [noticeAbout(entry, 'note', `No second copy of it can start, so ${to} is untried. ${summary}`)]
    : [noticeAbout(entry, 'refused', `${to} does not start with this entry. ${summary}`)];
}

function trialQuestion({ name, package: what }: UpdateResult, moves: readonly Move[]): string {
  const versions = [...new Set(moves.map(({ to }) => to))].join(' and ');
  const terms = "It runs once, with that server's settings and keys. You are asked again before anything is switched.";
  return `Download and try ${what} ${versions} for the MCP server ${JSON.stringify(name)}? ${terms}`;
}

function switchQuestion(result: UpdateResult, asker: Principal): string {
  const { name, comparison, files, notices, clients } = result;
  const toolDiff = comparison?.before ? comparison.diff : '';
  const diffs = [asker === 'user' ? toolDiff : truncate(toolDiff, MAX_ELICITED_DIFF), ...files.map(({ diff }) => diff)];
  const where = clients.length > 0 ? ` in ${clients.join(', ')}` : '';
  return [
    ...diffs.flatMap((diff) => (diff ? `${diff}\n` : [])),
    ...(comparison ? comparisonLines(comparison) : []),
    ...notices.map(({ client, message }) => (client ? `${client}: ${message}` : message)),
    `Switch ${JSON.stringify(name)} (${result.package}) ${deedOf(result)}${where}?`,
  ].join('\n');
}

function commandOf({ name, to, client, project }: UpdateRequest): string {
  return ownCommand('update', name, ...flagsOf({ to, client, project }));
}

/** The arguments are written whole, and a trial and a question take long enough for someone to edit them. */
async function assertUnchanged(
  context: Context,
  selector: ServerSelector,
  before: readonly PackageEntry[],
): Promise<void> {
  const { entries } = entriesNamed(context, (await loadServers(context)).servers, selector);
  const argsOf = (all: readonly PackageEntry[]): string =>
    all
      .map(({ args }) => JSON.stringify(args))
      .sort()
      .join();
  if (argsOf(entries) !== argsOf(before))
    throw new UserError(
      `"${selector.name}" was changed by something else meanwhile, so nothing was switched. Try again.`,
    );
}

function nothingDone(name: string, first: PackageEntry, entries: PackageEntry[], notices: Notice[]): UpdateResult {
  return {
    ...{ name, package: first.called.name, outcome: 'refused', ok: false, from: null, to: null, follows: false },
    ...{ clients: clientsUsing(entries), comparison: null, diagnosis: null, failsBefore: false, seal: null },
    ...{ action: 'edit', written: false, files: [], notices, commands: [], copies: [] },
  };
}

async function carryOut(
  context: Context,
  request: UpdateRequest,
  asker: Principal,
  known: LoadedServers,
): Promise<UpdateResult> {
  const { name, timeoutMs } = request;
  const { redactor } = known;
  const { entries, skipped } = entriesNamed(context, known.servers, request);
  const [first] = prefer(entries, ({ servers }) => servers.some(({ client }) => client === context.caller.client));
  if (!first) {
    const reason =
      skipped[0]?.reason ?? 'Its command is no plain call of a published package by npx, uvx or their like.';
    throw new UserError(redactor.text(`"${name}" cannot be updated. ${reason}`));
  }
  if (entries.some(({ called }) => called.name !== first.called.name))
    throw ambiguity(
      name,
      entries.map(({ server }) => server),
    );
  for (const { launch } of entries) redactor.learnFrom(launch);

  const { moves, refusals } = await planMoves([...new Set([first, ...entries])], request.to);
  const notices = [...skipped.map(({ reason, ...about }) => notice('skipped', reason, about)), ...refusals];
  const base = nothingDone(name, first, entries, notices);
  const [wanted] = moves;
  if (!wanted && refusals.length > 0) return base;
  if (!wanted) {
    const { current } = await standingOf(first);
    return { ...base, outcome: 'unchanged', ok: true, from: current, to: current, follows: !first.called.pinned };
  }
  const unagreed = (shown: UpdateResult, consent: Consent): UpdateResult =>
    consent === 'no'
      ? { ...shown, outcome: 'declined' }
      : { ...shown, outcome: 'needs-consent', commands: [commandOf(request)] };
  const planned = { ...base, from: wanted.from, to: wanted.to };
  const mayTry = asker === 'user' ? 'yes' : await context.confirm(trialQuestion(base, moves));
  if (mayTry !== 'yes') return unagreed(planned, mayTry);

  const tried = await tryMoves(context, moves, { redactor, timeoutMs });
  const sound = tried.filter((one) => !one.after.diagnosis || isUntriable(one));
  const { plan: preview, made } = await patchAll(
    context,
    sound.map(({ move }) => move),
    false,
  );
  const ready = sound.filter(({ move }) => made.includes(move));
  const diagnosis = tried[0]?.after.diagnosis ?? null;
  if (sound.length === 0)
    return { ...planned, outcome: 'cannot-start', diagnosis, failsBefore: tried.every(failsAlike) };
  notices.push(...tried.flatMap(remarksOn), ...made.flatMap(remarksOnHold));
  const [lead] = ready;
  if (!lead) return { ...planned, notices: [...notices, ...preview.notices] };

  const { from, to, follows } = lead.move;
  const shown = {
    ...{ ...base, from, to, follows, files: preview.files, notices: [...notices, ...preview.notices] },
    clients: clientsUsing(made.map(({ entry }) => entry)),
    comparison: lead.after.tools && compareTools(lead.before?.tools ?? null, lead.after.tools, redactor),
    seal: shortHash([made.map((move) => [move.from, move.to]), sealOf(preview)]),
  };
  const consent =
    request.agreedTo === shown.seal ? 'yes' : await context.confirm(switchQuestion(redactor.data(shown), asker));
  if (consent !== 'yes') return unagreed(shown, consent);

  await assertUnchanged(context, request, entries);
  // The preview's files stay: they have the change as a whole, without the pin that is made on the way.
  const { files: _, ...done } = await switchVersions(context, ready, lead.move, redactor);
  const ok = done.ok && preview.ok && !notices.some(isProblem);
  const said = [...notices, ...preview.notices.filter(isProblem), ...done.notices];
  const canGoBack = done.outcome === 'updated' && from !== null && from !== to;
  const commands = canGoBack ? [commandOf({ ...request, to: 'previous' })] : [];
  return { ...shown, ...done, ok, notices: said, commands };
}

/**
 * Takes a server to another version of its package, in every client. The version is first tried on the side, and the
 * user is asked with the differences. On the assistant's behalf they are also asked before the trial, which runs new code.
 */
export async function updateServer(context: Context, request: UpdateRequest, asker: Principal): Promise<UpdateResult> {
  const known = await loadServers(context);
  candidatesFor(context, known, request);
  return known.redactor.data(await carryOut(context, request, asker, known));
}
