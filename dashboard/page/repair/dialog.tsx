import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { messageOf } from '../../../src/core/errors.ts';
import type { RepairAnswer, RepairRequest, RepairTurn } from '../../../src/operations/repair/conversation.ts';
import type { RepairReport } from '../../../src/operations/repair/result.ts';
import type { QuestionParts } from '../../../src/servers/context.ts';
import { openDialog } from '../base/dialogs.tsx';
import { Store, useStore } from '../base/store.ts';
import { act } from '../data/requests.ts';
import { review } from '../review.tsx';
import { BAD, INFO } from '../ui/badge.tsx';
import { Button, Spinner } from '../ui/button.tsx';
import { Field } from '../ui/fields.tsx';
import { Note } from '../ui/layout.tsx';
import { complain, inform } from '../ui/toasts.tsx';
import { RepairDiff, RepairOutcome } from './outcome.tsx';

type Stage = RepairTurn | { working: string } | { failure: string };

const isMade = ({ outcome }: RepairReport): boolean => outcome === 'repaired';

/** One repair, which may go on after its dialog is closed. */
class RepairRun {
  readonly stage = new Store<Stage>({ working: '' });
  /** What was typed for one entry of a server, which its entry in the next client is likely to need too. */
  values: Record<string, string> = {};
  private turn: Promise<void> = Promise.resolve();

  constructor(readonly request: RepairRequest) {}

  begin(): void {
    this.values = {};
    this.follow('Looking for a repair. This may start a copy of the server.', act('repair', this.request));
  }

  answer(answer: RepairAnswer): void {
    if (this.request.servers && answer.values) this.values = answer.values;
    const working = answer.answer === 'yes' ? 'Making the change, and checking that it helps…' : 'Looking further…';
    this.follow(working, act('answer-repair', answer));
  }

  /** Lets a trial finish and declines all else. Resolves with the last stage. */
  async end(): Promise<Stage> {
    await this.turn;
    const stage = this.stage.value;
    if ('id' in stage) this.answer({ id: stage.id, answer: 'stop' });
    await this.turn;
    return this.stage.value;
  }

  private follow(working: string, turn: Promise<RepairTurn>): void {
    this.stage.set({ working });
    this.turn = turn.catch((error) => ({ failure: messageOf(error) })).then((stage) => this.stage.set(stage));
  }
}

interface Part {
  run: RepairRun;
  close(): void;
}

function Question({ run, close, id, question }: Part & { id: string; question: QuestionParts }): VNode {
  const { title, lines, diff, ending, needs, yes = 'Make this repair' } = question;
  const [values, setValues] = useState(run.values);
  const agree = (event: Event): void => {
    event.preventDefault();
    run.answer({ id, answer: 'yes', values });
  };
  const isOneOfMany = run.request.setup === undefined && run.request.servers?.length !== 1;
  return (
    <form class="stack" onSubmit={agree}>
      <div class="stack tight">
        <h3>{title}</h3>
        {lines.map((line) => (
          <p key={line}>{line}</p>
        ))}
      </div>
      {needs.map((name) => (
        <Field
          key={name}
          label={name}
          hint="The value is saved as the change below shows, and is never shown again."
          value={values[name] ?? ''}
          onChange={(value) => setValues({ ...values, [name]: value.trim() })}
          secret
          required
        />
      ))}
      {diff && <RepairDiff diff={diff} />}
      {ending && <p class="lead">{ending}</p>}
      <div class="dialog-foot">
        <Button onClick={close}>Cancel</Button>
        {isOneOfMany && <Button onClick={() => run.answer({ id, answer: 'no' })}>Skip this one</Button>}
        <button type="submit" class="button primary">
          {yes}
        </button>
      </div>
    </form>
  );
}

function Ending({ run, close, repairs }: Part & { repairs: RepairReport[] }): VNode {
  // What is said here stops being true with an undo, whose own dialog says what became of it.
  const undo = async (): Promise<void> => {
    await review({ action: 'undo' });
    close();
  };
  const written = repairs.filter((report) => isMade(report) && report.diff !== '').length;
  return (
    <>
      <div class="stack" role="status">
        {repairs.length === 0 && <Note look={INFO}>Nothing needs a repair now.</Note>}
        {repairs.map((report, index) => (
          <RepairOutcome key={index} report={report} />
        ))}
      </div>
      <div class="dialog-foot">
        {written > 0 && (
          <Button icon="undo" onClick={undo}>
            {written > 1 ? 'Undo the last one…' : 'Undo…'}
          </Button>
        )}
        {repairs.some(({ outcome, steps }) => outcome === 'not-repaired' && steps.length > 0) && (
          <Button onClick={() => run.begin()}>Try again</Button>
        )}
        <Button onClick={close}>Done</Button>
      </div>
    </>
  );
}

function Content({ stage, ...part }: Part & { stage: Stage }): VNode {
  if ('id' in stage) return <Question key={stage.id} {...part} {...stage} />;
  if ('repairs' in stage) return <Ending {...part} {...stage} />;
  if ('working' in stage)
    return (
      <p role="status">
        <Spinner /> {stage.working}
      </p>
    );
  return (
    <>
      <div role="alert">
        <Note look={BAD}>{stage.failure}</Note>
      </div>
      <div class="dialog-foot">
        <Button onClick={() => part.run.begin()}>Try again</Button>
        <Button onClick={part.close}>Done</Button>
      </div>
    </>
  );
}

function RepairDialog(part: Part): VNode {
  const stage = useStore(part.run.stage);
  const element = useRef<HTMLDivElement>(null);
  // Never on the agreeing button, so that a stray Enter agrees to nothing.
  useEffect(
    () => (element.current?.querySelector('input') ?? element.current)?.focus({ preventScroll: true }),
    [stage],
  );
  return (
    <div ref={element} class="stack repair" tabIndex={-1}>
      <Content stage={stage} {...part} />
    </div>
  );
}

/** Shows each change, asks, tries it and says what came of it. Resolves once it is over, with whether any was kept. */
export async function openRepair(title: string, request: RepairRequest): Promise<boolean> {
  const run = new RepairRun(request);
  run.begin();
  await openDialog(title, (close) => <RepairDialog run={run} close={close} />);
  const seen = run.stage.value;
  const last = await run.end();
  const repairs = 'repairs' in last ? last.repairs : [];
  if (last !== seen) {
    if ('failure' in last && 'working' in seen) complain(last.failure);
    for (const { name, outcome, message } of repairs) {
      const subject = name ?? 'The set-up';
      if (outcome === 'repaired') inform(`${subject}: the repair was made. ${message}`.trim());
      else if (outcome === 'not-repaired' && 'working' in seen) complain(`${subject} was not repaired.`);
    }
  }
  return repairs.some(isMade);
}
