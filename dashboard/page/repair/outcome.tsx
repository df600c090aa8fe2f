import type { VNode } from 'preact';
import { forPeople } from '../../../src/core/diagnosis.ts';
import type { RepairReport, RepairStep } from '../../../src/operations/repair/result.ts';
import { FileDiff } from '../base/diff.tsx';
import { useStanding } from '../data/standing.ts';
import { BAD, GOOD, INFO, type Look, Places, WARN } from '../ui/badge.tsx';
import { Note } from '../ui/layout.tsx';

const LEFT: [Look, string] = [INFO, 'Nothing was changed.'];
const OUTCOMES: Record<RepairReport['outcome'], [Look, string]> = {
  repaired: [GOOD, 'It is repaired.'],
  'not-repaired': [BAD, 'It was not repaired.'],
  'nothing-wrong': [INFO, 'There was nothing to repair.'],
  declined: LEFT,
  'needs-consent': LEFT,
  'needs-value': LEFT,
};
const STEPS: Record<RepairStep['outcome'], string> = {
  kept: 'Done',
  'taken-back': 'Taken back',
  'not-tried': 'Not tried',
};

function Said({ look, title, texts }: { look: Look; title: string; texts: string[] }): VNode {
  return (
    <Note look={look}>
      <strong>{title}</strong> {forPeople(texts.join(' '))}
    </Note>
  );
}

/** Green only once the client's copy has stayed up, and no longer than it does. */
function Repaired({ report }: { report: RepairReport }): VNode {
  const { name, message, next } = report;
  const { kind, text } = useStanding({ ...report, name: name ?? '' });
  if (kind === 'fell') return <Said look={BAD} title="The repair did not last." texts={[text]} />;
  if (kind === 'watched') return <Said look={INFO} title="The repair is made." texts={[message, text]} />;
  if (next.length > 0)
    return <Said look={WARN} title="The repair is made, and a step is left for you." texts={[message]} />;
  return <Said look={GOOD} title="It is repaired." texts={kind === 'lasted' ? [message, text] : [message]} />;
}

export function RepairOutcome({ report }: { report: RepairReport }): VNode {
  const { name, client, project, outcome, message, steps, diff, next } = report;
  const [look, title] = OUTCOMES[outcome];
  return (
    <section class="stack tight repair-outcome">
      <div class="spread">
        <h3>{name ?? 'The set-up'}</h3>
        {(client ?? project) !== null && <Places clients={[client]} project={project} />}
      </div>
      {outcome === 'repaired' ? (
        <Repaired report={report} />
      ) : (
        <Said look={look} title={title} texts={outcome === 'declined' ? [] : [message]} />
      )}
      <ul class="steps">
        {steps.map((step, index) => (
          <li key={index}>
            <strong>{STEPS[step.outcome]}</strong>
            <span>{forPeople(`${step.summary} ${step.reason ?? ''}`)}</span>
          </li>
        ))}
        {next.filter(Boolean).map((text) => (
          <li key={text}>
            <strong>Next</strong>
            <span>{forPeople(text)}</span>
          </li>
        ))}
      </ul>
      {outcome === 'repaired' && diff && <RepairDiff diff={diff} />}
    </section>
  );
}

/** A repair's diff may span files, each of which gets its name above it. */
export function RepairDiff({ diff }: { diff: string }): VNode[] {
  return diff.split(/^(?=--- .*\n\+\+\+ )/m).map((part) => {
    const file = /^\+\+\+ ([^\t\n]*)/m.exec(part)?.[1] ?? '';
    return <FileDiff key={file} file={file} diff={part.trimEnd()} />;
  });
}
