import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { forPeople } from '../../../src/core/diagnosis.ts';
import { messageOf } from '../../../src/core/errors.ts';
import { isAbout } from '../../../src/core/servers.ts';
import type { RepairableDiagnosis } from '../../../src/operations/checkup/diagnose.ts';
import type { Condition } from '../../../src/operations/diagnosis/judgement/conclusion.ts';
import type { Status } from '../../../src/operations/supervision/status.ts';
import { isTroubled } from '../../../src/views/server-groups.ts';
import { act } from '../data/requests.ts';
import { selectorOf } from '../data/selector.ts';
import { LIVE_MS, useRead } from '../data/use-read.ts';
import { RepairButton, RepairLine } from '../repair/offers.tsx';
import { BAD, Badge, GOOD, type Look, Places, STATE_LOOKS, WARN } from '../ui/badge.tsx';
import { Note } from '../ui/layout.tsx';
import { complain } from '../ui/toasts.tsx';
import { Verdict } from '../ui/verdict.tsx';
import { FixButtons } from './buttons.tsx';

const LOOKS: Record<Condition, Look> = {
  working: GOOD,
  recovered: WARN,
  unproven: STATE_LOOKS.unsupervised,
  broken: BAD,
  unchecked: STATE_LOOKS.unsupervised,
};

/** After a repair it diagnoses the server again. `status` gives it the buttons for its fix. */
export function Finding({ first, status }: { first: RepairableDiagnosis; status: Status | undefined }): VNode {
  const [diagnosis, setDiagnosis] = useState(first);
  const { name, client, project, condition, cause, notes, next, repair } = diagnosis;
  const rows = status?.servers.filter((row) => row.name === name && isAbout(diagnosis, row)) ?? [];
  const fallen = condition === 'working' ? rows.find(isTroubled) : undefined;
  const look = fallen ? WARN : LOOKS[condition];
  const again = (): Promise<unknown> =>
    act('diagnose', selectorOf(diagnosis)).then(setDiagnosis, (error) => complain(messageOf(error)));
  return (
    <div class={`card problem ${look.tone}`}>
      <div class="spread">
        <h3>{name}</h3>
        <Places clients={[client]} project={project} />
        <span class="grow" />
        <span class="tag">{cause}</span>
        <Badge look={look}>{fallen ? 'no longer true' : condition}</Badge>
      </div>
      {fallen && <Note look={WARN}>{`It is ${fallen.state} now. ${forPeople(fallen.error ?? '')}`}</Note>}
      <Verdict {...diagnosis} />
      {(repair || condition === 'broken') && <RepairLine repair={repair} />}
      {[...next, ...notes].map((note) => (
        <small key={note}>{forPeople(note)}</small>
      ))}
      {(condition !== 'working' || repair) && (
        <div class="spread card-actions">
          <FixButtons rows={rows} services={status?.services ?? []} />
          {repair && <RepairButton entries={[diagnosis]} onRepaired={again} />}
        </div>
      )}
    </div>
  );
}

export function DiagnosisCard({ diagnosis }: { diagnosis: RepairableDiagnosis }): VNode {
  return <Finding first={diagnosis} status={useRead('status', {}, LIVE_MS).data} />;
}
