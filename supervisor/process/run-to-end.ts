import type { Symptom } from '../../src/core/diagnosis.ts';
import type { Connect } from '../../src/protocol/upstream.ts';

const ignore = (): void => {};

/** Runs a program that is no server until it exits or `signal` aborts, and then ends whatever is left of it. */
export async function runToEnd(connect: Connect, signal: AbortSignal, stderr = ignore): Promise<Symptom> {
  let ended: (symptom: Symptom) => void = ignore;
  const ending = new Promise<Symptom>((resolve) => {
    ended = resolve;
  });
  const program = await connect({
    messages: ignore,
    stray: ignore,
    drained: ignore,
    requestFailed: ignore,
    stderr,
    ended,
  });
  const giveUp = (): void => ended({ hang: true, ...program.output() });
  if (signal.aborted) giveUp();
  signal.addEventListener('abort', giveUp);
  const symptom = await ending;
  signal.removeEventListener('abort', giveUp);
  await program.stop('urgent');
  return symptom;
}
