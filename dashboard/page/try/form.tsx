import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { forPeople } from '../../../src/core/diagnosis.ts';
import { isObject } from '../../../src/core/json.ts';
import type { ToolSelector, ToolToTry } from '../../../src/operations/catalog/try-tool.ts';
import { ask } from '../base/question.tsx';
import { duration } from '../format.ts';
import { BAD, GOOD, INFO, Places, WARN } from '../ui/badge.tsx';
import { Button, Spinner } from '../ui/button.tsx';
import { Choice } from '../ui/fields.tsx';
import { Note } from '../ui/layout.tsx';
import { type Faults, type FieldDraft, fieldValue } from './draft.ts';
import { Arguments } from './fields.tsx';
import { Result } from './result.tsx';
import { type Shape, shapeOf } from './shape.ts';
import { type CallState, useCall } from './use-call.ts';

const MAX_ASKED_CHARACTERS = 1500;

const EFFECTS: Record<ToolToTry['effect'], string> = {
  reads: 'Its server says that this tool only reads.',
  adds: 'Its server says that this tool makes changes, but destroys nothing.',
  destroys:
    'Its server says that this tool may delete or overwrite things. The call is real, and cannot be undone here.',
  unstated: 'Its server does not say what this tool changes, so it may delete or overwrite things. The call is real.',
};

function Outcome({ state }: { state: CallState }): VNode {
  if (state.step === 'running') {
    return (
      <p>
        <Spinner /> The call is running.
      </p>
    );
  }
  if (state.step === 'cancelled') {
    const text = `You cancelled the call after ${duration(state.ms)}. What the server had done by then is not undone.`;
    return <Note look={WARN}>{text}</Note>;
  }
  if (state.step === 'failed')
    return <Note look={BAD}>{`The call failed after ${duration(state.ms)}. ${forPeople(state.message)}`}</Note>;
  const { isError, ms } = state.result;
  const text = `The tool answered ${isError ? 'with an error ' : ''}in ${duration(ms)}${state.isSeparate ? ', which may include the start of its copy' : ''}.`;
  return <Note look={isError ? BAD : GOOD}>{text}</Note>;
}

function CopyNote({ selector: { client, project, relay } }: { selector: ToolSelector }): VNode {
  if (relay === undefined)
    return (
      <>
        It runs in a separate copy, which is started for this call and ended after it, so what it holds in memory is
        lost.
      </>
    );
  return (
    <>
      It runs in the copy of a window (<Places clients={[client ?? null]} project={project ?? null} />, relay{' '}
      {Number.parseInt(relay, 10)}). The assistant there does not see the call, but shares that copy's state.
    </>
  );
}

/** `selector` has no relay: the tool's, if it has one, is used unless the user chooses a separate copy. */
export function TryForm({ selector, tool }: { selector: ToolSelector; tool: ToolToTry }): VNode {
  const { description, effect, inputSchema } = tool;
  const formShape = useMemo(() => shapeOf(inputSchema), []);
  const [form, setForm] = useState<FieldDraft>();
  const [json, setJson] = useState<FieldDraft>();
  const [isJson, setIsJson] = useState(false);
  const [isSeparate, setSeparate] = useState(false);
  const [refusals, setRefusals] = useState(0);
  const wasWarned = useRef(false);
  const element = useRef<HTMLFormElement>(null);
  const outcome = useRef<HTMLDivElement>(null);
  const { state, start, cancel } = useCall();

  const faults: Faults = new Map();
  const ofForm = fieldValue(form, formShape, isJson ? new Map() : faults);
  // The JSON shows what the form holds, until it is edited itself.
  const jsonDraft = json ?? { text: JSON.stringify(ofForm ?? {}, null, 2) };
  const jsonShape: Shape = { kind: 'json', schema: inputSchema };
  const given = isJson ? fieldValue(jsonDraft, jsonShape, faults) : ofForm;
  if (faults.size === 0 && !isObject(given)) faults.set('', 'The arguments must be a JSON object.');
  const target = { ...selector, relay: (!isSeparate && tool.relay) || undefined };
  const isRisky = effect === 'destroys' || effect === 'unstated';

  const run = async (): Promise<void> => {
    if (state?.step === 'running') return;
    if (faults.size > 0 || !isObject(given)) return setRefusals(refusals + 1);
    // Most tools say nothing of themselves, and a question at each of their calls would soon go unread.
    if (effect === 'destroys' || (isRisky && !wasWarned.current)) {
      const sent = JSON.stringify(given, null, 2);
      const shown = sent.length > MAX_ASKED_CHARACTERS ? `${sent.slice(0, MAX_ASKED_CHARACTERS)}…` : sent;
      const text = `${EFFECTS[effect]} These are its arguments:\n\n${shown}`;
      if (!(await ask({ title: `Run ${selector.tool}?`, text, yes: 'Run it' }))) return;
      wasWarned.current = true;
    }
    setRefusals(0);
    await start({ ...target, arguments: given });
  };
  const submit = (event: Event): void => {
    event.preventDefault();
    void run();
  };
  // With no field to take it, the focus would stay on Close, where Ctrl+Enter does not reach the form.
  useEffect(() => void (element.current?.contains(document.activeElement) || element.current?.focus()), []);
  useLayoutEffect(() => {
    if (refusals === 0) return;
    const field = element.current?.querySelector('.fault')?.closest('.field, .group');
    field?.querySelector<HTMLElement>('input, textarea, select, button')?.focus();
  }, [refusals]);
  useLayoutEffect(() => {
    if (state) outcome.current?.scrollIntoView({ block: 'start' });
  }, [state]);

  const shownFaults: Faults = refusals > 0 ? faults : new Map();
  const editForm = (draft: FieldDraft): void => {
    setForm(draft);
    setJson(undefined);
  };
  return (
    <form
      ref={element}
      class="stack try"
      tabIndex={-1}
      onSubmit={submit}
      onKeyDown={(event) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && submit(event)}
    >
      {description && <p class="lead description">{description}</p>}
      <Note look={isRisky ? WARN : INFO}>
        {EFFECTS[effect]} <CopyNote selector={target} />
      </Note>
      <div class="spread">
        <Choice
          label="Arguments as"
          value={isJson}
          onChange={setIsJson}
          options={[
            [false, 'Form'],
            [true, 'JSON'],
          ]}
        />
        {tool.relay !== null && (
          <Choice
            label="Run in"
            value={isSeparate}
            onChange={setSeparate}
            options={[
              [false, "The window's copy"],
              [true, 'A separate copy'],
            ]}
          />
        )}
      </div>
      {isJson ? (
        <Arguments key="json" shape={jsonShape} draft={jsonDraft} onChange={setJson} faults={shownFaults} />
      ) : (
        <Arguments key="form" shape={formShape} draft={form} onChange={editForm} faults={shownFaults} />
      )}
      <div ref={outcome} class="stack outcome">
        <div role="status">{state && <Outcome state={state} />}</div>
        {state?.step === 'answered' && <Result {...state.result} />}
      </div>
      <div class="dialog-foot">
        {state?.step === 'running' && <Button onClick={cancel}>Cancel the call</Button>}
        <button type="submit" class="button primary" aria-disabled={state?.step === 'running'}>
          {state?.step === 'running' && <Spinner />}
          Run
        </button>
      </div>
    </form>
  );
}
