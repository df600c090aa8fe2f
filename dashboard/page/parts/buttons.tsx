import type { VNode } from 'preact';
import type { Status, StatusRow } from '../../../src/operations/supervision/status.ts';
import { openDialog } from '../base/dialogs.tsx';
import { act } from '../data/requests.ts';
import { selectorOf } from '../data/selector.ts';
import { reviewEdit } from '../edit/review-edit.tsx';
import { review } from '../review.tsx';
import { Button, VerbButton } from '../ui/button.tsx';
import { ProbeResult } from './inspection.tsx';
import { restartCopies } from './restart.ts';

interface Props {
  row: StatusRow;
  /** All the copies that it acts on, where that is not just `row`. */
  rows?: readonly StatusRow[];
  /** What it acts on, where the server's name does not say. */
  label?: string;
  /** For a row of a table. */
  compact?: boolean;
}

export function RestartButton({ row, rows = [row], label = row.name, compact }: Props): VNode | null {
  const relayed = rows.filter(({ relay, enabled }) => relay !== null && enabled);
  if (relayed.length === 0) return null;
  const restart = (): Promise<void> => restartCopies(row.name, relayed);
  return <VerbButton kind={compact ? 'ghost' : undefined} icon="restart" verb="Restart" of={label} onClick={restart} />;
}

export function ProbeButton({ row, label = row.name, compact }: Props): VNode {
  const probe = async (): Promise<void> => {
    const report = await act('probe', selectorOf(row));
    void openDialog(`Probe of ${row.name}`, () => <ProbeResult report={report} />);
  };
  return <VerbButton kind={compact ? 'ghost' : undefined} icon="pulse" verb="Probe" of={label} onClick={probe} />;
}

export function AdoptButton({ row, rows = [row], label = row.name, compact }: Props): VNode | null {
  const direct = rows.filter(({ adoption }) => adoption !== null);
  if (direct.length === 0) return null;
  // A user-wide entry runs in a project, and does not live there.
  const project = direct.find(({ scope }) => scope !== 'user')?.project ?? undefined;
  const ids = [...new Set(direct.map(({ client }) => client))].filter((id) => id !== null);
  const adopt = (): Promise<void> => review({ action: 'adopt', names: [row.name], clients: ids, project });
  return <VerbButton kind={compact ? 'ghost' : undefined} icon="shield" verb="Adopt" of={label} onClick={adopt} />;
}

export function ServiceButtons({ name, services }: { name: string; services: Status['services'] }): VNode[] {
  const down = services.filter(({ neededBy, state }) => state === 'down' && neededBy.includes(name));
  return down.map((service) => (
    <Button key={service.name} onClick={() => act('start-service', { name: service.name })}>
      Start {service.label}
    </Button>
  ));
}

/** The page's own way to take each step that a fix may name as a command. */
export function FixButtons({
  rows,
  services,
}: {
  rows: readonly StatusRow[];
  services: Status['services'];
}): VNode | null {
  const [row] = rows;
  if (!row) return null;
  const enable = (): Promise<boolean> => reviewEdit({ ...selectorOf(row), entry: { enabled: true } });
  return (
    <>
      <ServiceButtons name={row.name} services={services} />
      {!row.enabled && <VerbButton verb="Enable" of={row.name} onClick={enable} />}
      <RestartButton row={row} rows={rows} />
      {row.enabled && <AdoptButton row={row} rows={rows} />}
    </>
  );
}
