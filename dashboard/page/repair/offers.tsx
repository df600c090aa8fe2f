import type { VNode } from 'preact';
import { forPeople } from '../../../src/core/diagnosis.ts';
import { groupBy } from '../../../src/core/group-by.ts';
import { isAbout, type ServerIdentity } from '../../../src/core/servers.ts';
import type { RepairOffers } from '../../../src/operations/repair/offers.ts';
import type { ProposedRepair } from '../../../src/operations/repair/result.ts';
import type { Status, StatusRow } from '../../../src/operations/supervision/status.ts';
import { isTroubled } from '../../../src/views/server-groups.ts';
import { selectorOf } from '../data/selector.ts';
import { type ReadState, useRead } from '../data/use-read.ts';
import { Button, VerbButton } from '../ui/button.tsx';
import { Panel } from '../ui/layout.tsx';
import { openRepair } from './dialog.tsx';

/** Finding repairs searches the disk, so they are read when the faults change and otherwise seldom. */
const OFFERS_EVERY_MS = 30_000;

export function useOffers(rows: readonly StatusRow[], problems: Status['problems'] = []): ReadState<RepairOffers> {
  const faults = rows.filter(isTroubled).map(({ name, relay, lastFailure }) => [name, relay, lastFailure?.cause]);
  return useRead('repairs', {}, OFFERS_EVERY_MS, JSON.stringify([faults, problems]));
}

/** Null where there is none, and undefined while that is not known. */
export function offerFor({ data }: ReadState<RepairOffers>, row: StatusRow): ProposedRepair | null | undefined {
  const own = data?.servers.filter((server) => server.name === row.name && isAbout(server, row)) ?? [];
  return (own.find(({ project }) => project === row.project) ?? own[0])?.repair;
}

/** What a repair would try first, or that there is none. */
export function RepairLine({ repair }: { repair: ProposedRepair | null | undefined }): VNode | null {
  if (repair === undefined) return null;
  return (
    <p class={`fix offer ${repair ? '' : 'blank'}`}>
      <strong>Repair</strong>{' '}
      <span>{repair ? forPeople(repair.summary) : 'We know of no automatic repair for this fault.'}</span>
    </p>
  );
}

interface RepairButtonProps {
  /** The entries of one server, or their copies. */
  entries: readonly (ServerIdentity & Partial<Pick<StatusRow, 'scope'>>)[];
  onRepaired?(): unknown;
}

export function RepairButton({ entries, onRepaired }: RepairButtonProps): VNode {
  const name = entries[0]?.name ?? '';
  // One repair of a user-wide entry serves its windows in every project.
  const byEntry = groupBy(entries, ({ client, project, scope }) =>
    JSON.stringify([client, scope === 'user' || project]),
  );
  const servers = [...byEntry.values()].flatMap((copies) => copies.slice(0, 1).map(selectorOf));
  const repair = (): void =>
    void openRepair(`Repair ${name}`, { servers }).then((isRepaired) => isRepaired && onRepaired?.());
  return <VerbButton kind="primary" icon="wrench" verb="Repair" of={name} onClick={repair} />;
}

/** The repairs that are for no failing server: of clients' files, leftover processes and our launcher. */
export function SetupRepairs({
  repairs,
  onRepaired,
}: {
  repairs: readonly ProposedRepair[];
  onRepaired?(summary: string): void;
}): VNode | null {
  if (repairs.length === 0) return null;
  const repair = (setup: string): void =>
    void openRepair('Repair the set-up', { setup }).then((isRepaired) => isRepaired && onRepaired?.(setup));
  return (
    <Panel title="Repairs of the set-up">
      <ul class="rows offers">
        {repairs.map(({ summary }) => (
          <li key={summary}>
            <p class="grow">{summary}</p>
            <Button icon="wrench" label={`Repair: ${summary}`} onClick={() => repair(summary)}>
              Repair
            </Button>
          </li>
        ))}
      </ul>
    </Panel>
  );
}
