import { forPeople } from '../../core/diagnosis.ts';
import { codeOf, messageOf, UserError } from '../../core/errors.ts';
import { joined, type LaunchPatch } from '../../core/launch-patch.ts';
import { oneLine } from '../../core/text.ts';
import type { Candidate, FailingLaunch } from '../../repair/candidate.ts';
import { findCandidates } from '../../repair/find.ts';
import { describeServer } from '../../servers/select.ts';
import { isProblem } from '../../sync/engine/plan.ts';
import { trackingRepository } from '../../system/tracked.ts';
import { asOneChange, changeWholeFile } from '../sync/one-change.ts';
import { type Refusal, refusalOf } from './consent.ts';
import { failingLaunch, withPatch } from './failing.ts';
import type { RepairReport, RepairStep } from './result.ts';
import { patchEntry, type RepairSubject, tryPatch } from './trial.ts';

/** How many faults of one server are mended in a row, and how many starts all that may take. */
const MAX_DEPTH = 4;
const MAX_TRIALS = 12;

export type SearchEnd = Pick<RepairReport, 'outcome' | 'message' | 'diff' | 'next'>;

/** What has been put together so far. */
interface Path {
  patch: LaunchPatch | undefined;
  summaries: readonly string[];
}

/** The path's patch with a candidate's, and with these values for the variables that it needs. */
export function extended(
  patch: LaunchPatch | undefined,
  { patch: more, needs = [] }: Candidate,
  values: Readonly<Record<string, string>> = {},
): LaunchPatch | undefined {
  if (!more && needs.length === 0) return patch;
  const env = Object.fromEntries(needs.map((name) => [name, values[name] ?? '[redacted]']));
  return joined(joined(patch ?? {}, more ?? {}), { env });
}

/** Tries candidates in depth: one that changes the failure may have uncovered a second fault. */
export class RepairSearch {
  readonly steps: RepairStep[] = [];
  private readonly tried = new Set<string>();
  private readonly values: Record<string, string> = {};

  constructor(private readonly subject: RepairSubject) {}

  /** Undefined where nothing helped, and all is as it was. */
  async run(failing: FailingLaunch, path: Path = { patch: undefined, summaries: [] }): Promise<SearchEnd | undefined> {
    for (const candidate of await findCandidates(failing)) {
      const key = JSON.stringify([extended(path.patch, candidate), candidate.effect?.description]);
      if (this.tried.has(key) || this.tried.size >= MAX_TRIALS) continue;
      this.tried.add(key);
      this.subject.context.signal?.throwIfAborted();
      const step: RepairStep = { kind: candidate.kind, summary: candidate.summary, outcome: 'not-tried', reason: null };
      this.steps.push(step);
      try {
        const end = await this.attempt(failing, path, candidate, step);
        if (end) return end;
      } catch (error) {
        if (!(error instanceof UserError) && codeOf(error) === undefined) throw error;
        step.reason = messageOf(error);
      }
    }
    return undefined;
  }

  private async attempt(
    failing: FailingLaunch,
    path: Path,
    candidate: Candidate,
    step: RepairStep,
  ): Promise<SearchEnd | undefined> {
    const { context, server } = this.subject;
    const diff = await patchEntry(this.subject, extended(path.patch, candidate, this.values), false);
    const refusal = await this.ask(failing, candidate, diff);
    if (refusal) return { ...refusal, diff, next: [] };

    const patch = extended(path.patch, candidate, this.values);
    const summaries = [...path.summaries, candidate.summary];
    const trial = (): Promise<SearchEnd | undefined> => this.trial(failing, { patch, summaries }, step, diff);
    const { effect } = candidate;
    if (!effect) return trial();
    const label = { action: 'repair', summary: `${server.name}: ${summaries.join(' ')}` } as const;
    return asOneChange(context, label, async ({ takeBack }) => {
      const revert = await effect.apply?.();
      try {
        for (const edit of effect.edits ?? []) {
          const { notices } = await changeWholeFile(context, { ...edit, client: null }, { write: true });
          const problem = notices.find(isProblem);
          if (problem) throw new UserError(problem.message);
        }
        return await trial();
      } finally {
        if (step.outcome !== 'kept') await takeBack().finally(revert);
      }
    });
  }

  private async trial(
    failing: FailingLaunch,
    path: Path,
    step: RepairStep,
    diff: string,
  ): Promise<SearchEnd | undefined> {
    const { context, server } = this.subject;
    const { patch, summaries } = path;
    let end: SearchEnd | undefined;
    step.outcome = 'taken-back';
    context.progress(`${describeServer(server)}: trying "${step.summary}"`);
    const result = await tryPatch(this.subject, patch, summaries.join(' '));
    if ('proof' in result) end = { outcome: 'repaired', message: result.proof, diff, next: result.next };
    else {
      const { summary } = result.failure.diagnosis;
      const isFurther = summary !== failing.diagnosis.summary;
      step.reason = isFurther ? `It then failed otherwise. ${summary}` : 'It failed as before.';
      const deeper = isFurther && failingLaunch(context, withPatch(server, patch ?? {}), result.failure);
      if (deeper && summaries.length < MAX_DEPTH) end = await this.run(deeper, path);
    }
    if (end?.outcome === 'repaired') Object.assign(step, { outcome: 'kept', reason: null });
    return end;
  }

  /** Trying a changed command runs new code, so the yes comes first. Undefined where we may go on. */
  private async ask(
    { diagnosis }: FailingLaunch,
    { summary, effect, needs = [] }: Candidate,
    diff: string,
  ): Promise<Refusal | undefined> {
    const { context, server, running } = this.subject;
    const { redactor } = running.known;
    const missing = needs.filter((name) => !Object.hasOwn(this.values, name));
    const { file, definition } = server.configured ?? {};
    const repository = missing.length > 0 && file && !definition && trackingRepository(context, file);
    if (repository) throw new UserError(`${file} is tracked in ${repository}, so no value is written into it.`);

    const shown = (text: string): string => redactor.text(forPeople(oneLine(text)));
    const refusal = await refusalOf(context, {
      title: shown(`Repair ${describeServer(server)}?`),
      lines: [diagnosis.summary, summary, effect?.description ?? ''].filter(Boolean).map(shown),
      diff: redactor.text(diff),
      ending: 'It is started with this change, which is taken back unless it then answers.',
      needs: missing,
    });
    if (refusal || missing.length === 0) return refusal;

    const given = await context.askValues?.({ about: describeServer(server), names: missing });
    if (!given || missing.some((name) => !given[name]))
      return {
        outcome: 'needs-value',
        message: `It needs a value for ${missing.join(', ')}, which only the user has.`,
      };
    redactor.learn(Object.values(given));
    Object.assign(this.values, given);
    return undefined;
  }
}
