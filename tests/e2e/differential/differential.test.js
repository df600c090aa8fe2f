// With every limit shortened. tests/e2e/real-clients/differential.real.js runs the same cases under the defaults.
import { test, vi } from 'vitest';
import { differentialCases } from './cases.js';
import { expectSame } from './compare.js';

vi.setConfig({ maxConcurrency: 10 });

const health = { hangAfterMs: 1000, stopGraceMs: 2000 };
const cases = differentialCases({
  longMs: 3000,
  saveMs: 700,
  config: { health },
  often: { health: { ...health, checkAfterMs: 300 }, restart: { failedRetryMs: 200 } },
});

for (const each of cases) test.concurrent(each.name, { tags: 'posix' }, ({ expect }) => expectSame(expect, each));
