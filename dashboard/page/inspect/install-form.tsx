import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { hintOf, type TemplateInput } from '../../../src/inventory/template.ts';
import type { InstallResult } from '../../../src/operations/install/install.ts';
import { joinWords } from '../../../src/repair/facts/words.ts';
import { openDialog } from '../base/dialogs.tsx';
import { act } from '../data/requests.ts';
import { serverLink } from '../data/route.ts';
import { ClientTicks } from '../edit/client-ticks.tsx';
import { linesOf } from '../format.ts';
import { Notices } from '../notices.tsx';
import { Outcome } from '../outcome.tsx';
import { ProbeResult } from '../parts/inspection.tsx';
import { review } from '../review.tsx';
import { BAD, WARN } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { type Bound, Field, Form } from '../ui/fields.tsx';
import { Facts, Note } from '../ui/layout.tsx';

type InputFieldProps = Omit<Bound<string>, 'label'> & { input: TemplateInput; isLacking: boolean; isStored: boolean };

function InputField({ input, isLacking, isStored, ...bound }: InputFieldProps): VNode {
  const { name, secret, repeated } = input;
  const hint = hintOf(input) || undefined;
  return (
    <Field
      label={name}
      hint={hint}
      secret={secret}
      rows={repeated && !secret ? 2 : undefined}
      placeholder={isStored ? 'The stored secret' : input.default}
      required={input.required && isLacking && !isStored}
      {...bound}
    />
  );
}

function Installed({ result, close }: { result: InstallResult; close(): void }): VNode {
  const { name, clients, command, report, plan } = result;
  return (
    <>
      <div role="status">
        <Outcome result={plan} done={`Installed ${name}${clients.length === 0 ? ' in the inventory alone' : ''}`} />
      </div>
      {command && (
        <Note look={WARN}>
          It lists its tools only after a login. Run <code>{command}</code>
        </Note>
      )}
      <Notices notices={plan.notices} />
      <Facts of={Object.fromEntries(clients.map(({ client, step }) => [client, step]))} />
      {report && <ProbeResult report={report} />}
      <div class="dialog-foot">
        <Button icon="undo" onClick={() => review({ action: 'undo' }).then(close)}>
          Undo…
        </Button>
        <a class="button" href={serverLink({ name })}>{`Open ${name}`}</a>
        <Button onClick={close}>Done</Button>
      </div>
    </>
  );
}

function Refusal({ outcome, inputs, unset, report, plan }: InstallResult): VNode {
  const lacking = inputs.filter(({ name, required }) => required && unset.includes(name)).map(({ name }) => name);
  if (outcome === 'needs-value') return <Note look={WARN}>{`It needs a value for ${lacking.join(', ')}.`}</Note>;
  return (
    <>
      <Note look={BAD}>It was not installed, and nothing was changed.</Note>
      <Notices notices={plan.notices} />
      {report && !report.ok && <ProbeResult report={report} />}
    </>
  );
}

function InstallForm({ source, planned, close }: { source: string; planned: InstallResult; close(): void }): VNode {
  const [result, setResult] = useState(planned);
  const [name, setName] = useState(planned.name);
  const [args, setArgs] = useState('');
  const [values, setValues] = useState<Record<string, string>>({});
  const [clients, setClients] = useState<string[]>([]);
  const [agreed] = useState<string[]>([]);
  if (result.outcome === 'installed') return <Installed result={result} close={close} />;

  const { command, args: words = [], url } = planned.entry;
  const submit = async (): Promise<void> =>
    setResult(await act('install', { source, name: name.trim(), args: linesOf(args), values, clients }, agreed));
  return (
    <Form submit="Try and install" onSubmit={submit}>
      <p>
        <code>{url ?? joinWords([command ?? '', ...words])}</code>
      </p>
      <Field label="Name" value={name} onChange={setName} required />
      {result.inputs.map((input) => (
        <InputField
          key={input.name}
          input={input}
          isLacking={planned.unset.includes(input.name)}
          isStored={result.stored.includes(input.name)}
          value={values[input.name] ?? ''}
          onChange={(value) => setValues((latest) => ({ ...latest, [input.name]: value }))}
        />
      ))}
      {command && <Field label="Further arguments" value={args} onChange={setArgs} rows={1} hint="One per line." />}
      <ClientTicks value={clients} onChange={setClients} />
      <div role="status" class="stack">
        {!result.ok && (result === planned ? <Notices notices={result.plan.notices} /> : <Refusal {...result} />)}
      </div>
    </Form>
  );
}

/** Finds out what the server needs, which runs nothing, and opens the form for that. */
export async function openInstall(source: string, name?: string): Promise<void> {
  const planned = await act('install', { source, name, dryRun: true });
  void openDialog(`Install ${planned.name}`, (close) => (
    <InstallForm source={source} planned={planned} close={close} />
  ));
}
