import { forPeople } from '../../../src/core/diagnosis.ts';
import type { StatusRow } from '../../../src/operations/supervision/status.ts';
import { isTroubled } from '../../../src/views/server-groups.ts';
import { act, insist } from '../data/requests.ts';
import { WATCHED, watchStanding } from '../data/standing.ts';
import { counted } from '../format.ts';
import { announce, complain, inform } from '../ui/toasts.tsx';

/** Longer than the proof and its message together. */
const WATCH_MS = 30_000;

const TOASTS = { watched: inform, unseen: inform, lasted: announce, fell: complain };

/** By the server's name. A second restart must not be judged by the first one's watch. */
const watches = new Map<string, () => void>();

function follow(name: string, relays: readonly (string | null)[]): void {
  const lead = `${name} was restarted.`;
  let retract = inform(`${lead} ${WATCHED.text}`);
  const stop = watchStanding(
    ({ relay }) => relays.includes(relay),
    ({ kind, text }) => {
      retract();
      retract = TOASTS[kind](`${lead} ${text}`);
    },
  );
  setTimeout(stop, WATCH_MS);
  watches.set(name, () => {
    stop();
    retract();
  });
}

/** Restarts those of a server's copies that are unwell or, where none is, all of them. */
export async function restartCopies(name: string, copies: readonly StatusRow[]): Promise<void> {
  const chosen = copies.some(isTroubled) ? copies.filter(isTroubled) : copies;
  // Without force, a server that has recovered since it was drawn is left alone.
  const isAlive = ({ state }: StatusRow): boolean => state !== 'failed' && state !== 'dropped';
  const alive = chosen.find(isAlive);
  if (alive) {
    const windows = Math.max(chosen.length, alive.sharedBy ?? 1);
    const lead = windows > 1 ? `This restarts it in ${counted(windows, 'window')}.` : `It is ${alive.state}.`;
    const text = `${lead} A restart loses what it holds in memory, and fails the calls that it is working on.`;
    await insist({ title: `Restart ${name}?`, text, yes: 'Restart' });
  }
  watches.get(name)?.();
  const processes = [...new Map(chosen.map((row) => [row.hostPid ?? row.relay, row])).values()];
  const outcomes = await Promise.all(
    processes.map(async (row) => {
      const { servers } = await act('restart', { name, relay: row.relay ?? undefined, force: isAlive(row) });
      for (const { outcome, message, state } of servers) {
        if (outcome === 'skipped') inform(`${name} is ${state} again, so it was left alone.`);
        else if (outcome !== 'restarted') complain(`${name}: ${forPeople(message)}`);
      }
      return servers.some(({ outcome }) => outcome === 'restarted') ? [row.relay] : [];
    }),
  );
  if (outcomes.flat().length > 0) follow(name, outcomes.flat());
}
