// The differential cases under the default limits.
import { test, vi } from 'vitest';
import { DEFAULT_SETTINGS } from '../../../src/config/settings.ts';
import { differentialCases } from '../differential/cases.js';
import { expectSame } from '../differential/compare.js';

vi.setConfig({ maxConcurrency: 30 });

const { stopGraceMs } = DEFAULT_SETTINGS.health;
const cases = differentialCases({
  longMs: 20_000,
  saveMs: 4000,
  config: { health: { stopGraceMs } },
  often: { health: { checkAfterMs: 2000 }, restart: { failedRetryMs: 2000 } },
});

for (const each of cases) test.concurrent(each.name, ({ expect }) => expectSame(expect, each));
