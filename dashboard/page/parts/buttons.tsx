import type { VNode } from 'preact';
import { forPeople } from '../../../src/core/diagnosis.ts';
import type { ServerIdentity, ServerSelector } from '../../../src/core/servers.ts';
import type { StatusRow } from '../../../src/operations/supervision/status.ts';
import { openDialog } from '../base/dialogs.tsx';
import { act, insist } from '../data/requests.ts';
import { review } from '../review.tsx';
import { VerbButton } from '../ui/button.tsx';
import { announce, complain } from '../ui/toasts.tsx';
import { ProbeResult } from './inspection.tsx';

interface Props {
  row: StatusRow;
  /** For a row of a table. */
  compact?: boolean;
}

export function selectorOf({ name, client, project }: ServerIdentity): ServerSelector {
  return { name, client: client ?? undefined, project: project ?? undefined };
}

export function RestartButton({ row: { name, relay, state }, compact }: Props): VNode | null {
  if (relay === null) return null;
  const restart = async (): Promise<void> => {
    // Without force, a server that has recovered since it was drawn is left alone.
    const force = state !== 'failed' && state !== 'dropped';
    const text = `It is ${state}. A restart loses what it holds in memory, and fails the calls that it is working on.`;
    if (force) await insist({ title: `Restart ${name}?`, text, yes: 'Restart' });
    const { ok, servers } = await act('restart', { name, relay, force });
    for (const { message } of servers) (ok ? announce : complain)(`${name}: ${forPeople(message)}`);
  };
  return <VerbButton kind={compact ? 'ghost' : undefined} icon="restart" verb="Restart" of={name} onClick={restart} />;
}

export function ProbeButton({ row, compact }: Props): VNode {
  const probe = async (): Promise<void> => {
    const report = await act('probe', selectorOf(row));
    void openDialog(`Probe of ${row.name}`, () => <ProbeResult report={report} />);
  };
  return <VerbButton kind={compact ? 'ghost' : undefined} icon="pulse" verb="Probe" of={row.name} onClick={probe} />;
}

export function AdoptButton({ row, compact, clients }: Props & { clients: (string | null)[] }): VNode | null {
  const { name, supervised, scope } = row;
  if (supervised || scope === null) return null;
  // A user-wide entry runs in a project, and does not live there.
  const project = scope === 'user' ? undefined : (row.project ?? undefined);
  const adopt = (): Promise<void> =>
    review({ action: 'adopt', names: [name], clients: clients.filter((id) => id !== null), project });
  return <VerbButton kind={compact ? 'ghost' : 'primary'} icon="shield" verb="Adopt" of={name} onClick={adopt} />;
}
