import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE_MS = 60_000;

const tally = { passed: 0, failed: 0 };

/** Runs one named check. A failure is shown and counted, and the next check still runs. */
export async function check(title, body) {
  const started = performance.now();
  try {
    await body();
    tally.passed++;
    console.log(`ok      ${title} (${Math.round((performance.now() - started) / 1000)} s)`);
  } catch (error) {
    tally.failed++;
    console.log(`FAILED  ${title}\n${error.stack}`);
  }
}

export function reportChecks() {
  console.log(`${tally.passed} passed, ${tally.failed} failed`);
  if (tally.failed > 0) process.exitCode = 1;
}

/** Repeats `attempt` until it stops throwing, and gives its result. */
export async function eventually(attempt) {
  const deadline = performance.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (performance.now() > deadline) throw error;
      await sleep(200);
    }
  }
}
