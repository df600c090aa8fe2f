import { expect, test } from 'vitest';
import { classify } from '../../src/diagnosis/classify.ts';
import { parseLog } from '../../src/diagnosis/log/parsed-log.ts';
import { applyRules } from '../../src/diagnosis/rule.ts';
import { allRules, failureIn } from './cases.js';

test.each(allRules)('the example of a rule for $cause comes to that rule: $example', (rule) => {
  const failure = failureIn(rule);
  const log = parseLog(failure);
  const own = applyRules([rule], log.entries.at(-1), log);
  expect(own, 'the rule does not match its example').toBeDefined();
  const { cause, summary, fix, permanent } = classify(failure);
  expect({ cause, fix, permanent }).toEqual({ cause: rule.cause, fix: own.fix, permanent: !rule.transient });
  expect(summary).toContain(own.summary);
});
