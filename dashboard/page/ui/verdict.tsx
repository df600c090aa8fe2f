import type { VNode } from 'preact';
import { type Diagnosis, forPeople } from '../../../src/core/diagnosis.ts';
import { Output } from './text.tsx';

type VerdictProps = Pick<Diagnosis, 'summary' | 'fix'> & Partial<Pick<Diagnosis, 'evidence'>>;

/** What is wrong, the lines that show it, and what to do. */
export function Verdict({ summary, fix, evidence = [] }: VerdictProps): VNode {
  return (
    <div class="verdict">
      <p>{forPeople(summary)}</p>
      {evidence.length > 0 && <Output label="Evidence" text={forPeople(evidence.join('\n'))} />}
      <p class="fix">
        <strong>Fix</strong> <span>{fix}</span>
      </p>
    </div>
  );
}
