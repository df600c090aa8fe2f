import { oneLine } from '../core/text.ts';
import type { RepairReport, RepairStep, Repairs } from '../operations/repair/result.ts';
import { describeServer } from '../servers/select.ts';
import { joinLines, joinParagraphs } from './layout.ts';

const OUTCOMES: Record<RepairReport['outcome'], string> = {
  repaired: 'repaired',
  'not-repaired': 'not repaired',
  'nothing-wrong': 'nothing to repair',
  declined: 'left as it is',
  'needs-consent': 'waits for a yes',
  'needs-value': 'waits for a value',
};
const STEPS: Record<RepairStep['outcome'], string> = {
  kept: 'Done',
  'taken-back': 'Taken back',
  'not-tried': 'Not tried',
};

function reportText({ name, client, project, outcome, message, steps, diff, next }: RepairReport): string {
  const subject = name === null ? (client ?? 'This machine') : describeServer({ name, client, project });
  const tried = steps.map((step) => `${STEPS[step.outcome]}: ${step.summary} ${step.reason ?? ''}`);
  const lines = outcome === 'repaired' ? [...tried, message] : [message, ...tried];
  const set = (texts: string[]): string[] => texts.filter(Boolean).map((text) => `  ${oneLine(text)}`);
  return joinLines(`${oneLine(subject)}: ${OUTCOMES[outcome]}`, ...set([...lines, ...next]), diff.trimEnd());
}

export function repairsText({ repairs }: Repairs): string {
  return joinParagraphs(...repairs.map(reportText)) || 'Nothing needs a repair.';
}
