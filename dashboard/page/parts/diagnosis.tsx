import type { VNode } from 'preact';
import type { Condition } from '../../../src/operations/diagnosis/judgement/conclusion.ts';
import type { ServerDiagnosis } from '../../../src/operations/diagnosis/report.ts';
import { BAD, Badge, GOOD, type Look, Places, STATE_LOOKS, WARN } from '../ui/badge.tsx';
import { Verdict } from '../ui/verdict.tsx';

const LOOKS: Record<Condition, Look> = {
  working: GOOD,
  recovered: WARN,
  unproven: STATE_LOOKS.unsupervised,
  broken: BAD,
  unchecked: STATE_LOOKS.unsupervised,
};

export function DiagnosisCard({ diagnosis }: { diagnosis: ServerDiagnosis }): VNode {
  const { name, client, project, condition, cause, notes, next } = diagnosis;
  return (
    <div class={`card problem ${LOOKS[condition].tone}`}>
      <div class="spread">
        <h3>{name}</h3>
        <Places clients={[client]} project={project} />
        <span class="grow" />
        <span class="tag">{cause}</span>
        <Badge look={LOOKS[condition]}>{condition}</Badge>
      </div>
      <Verdict {...diagnosis} />
      {[...next, ...notes].map((note) => (
        <small key={note}>{note}</small>
      ))}
    </div>
  );
}
