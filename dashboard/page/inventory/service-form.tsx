import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ServiceChange, ServiceChoices } from '../../../src/operations/services/edit-service.ts';
import { openDialog } from '../base/dialogs.tsx';
import { act, unlockedRequest } from '../data/requests.ts';
import { goTo, queryString } from '../data/route.ts';
import { binderOf } from '../edit/draft.ts';
import { Pairs } from '../edit/launch-fields.tsx';
import { matches } from '../format.ts';
import { MissingSecrets } from '../missing-secrets.tsx';
import { CopyEffects } from '../outcome.tsx';
import { Button } from '../ui/button.tsx';
import { type Bound, Choice, Field, Form, Search, Tick } from '../ui/fields.tsx';
import { announce } from '../ui/toasts.tsx';
import { changesOf, draftOf, type ProbeKind } from './service-draft.ts';

/** A longer list of names gets a search. */
const FEW_NAMES = 12;

const PROBES: Record<ProbeKind, { choice: string; label: string; hint: string }> = {
  tcp: {
    choice: 'A port',
    label: 'Port',
    hint: 'A port such as 5432, or a host and a port such as localhost:5432.',
  },
  http: { choice: 'A URL', label: 'URL', hint: 'An address such as http://127.0.0.1:9222/json/version.' },
  process: {
    choice: 'A process',
    label: 'Text in its command line',
    hint: 'Choose text that only this program has. It shows that the program runs, not that it is ready.',
  },
};
const PROBE_CHOICES = Object.entries(PROBES).map(([kind, { choice }]): [ProbeKind, string] => [
  kind as ProbeKind,
  choice,
]);

function Names({ label, value, onChange, names }: Bound<string[]> & { names: string[] }): VNode {
  const [search, setSearch] = useState('');
  const set = (name: string, isTicked: boolean): void =>
    onChange(isTicked ? [...value, name] : value.filter((other) => other !== name));
  return (
    <fieldset class="names">
      <legend>{label}</legend>
      {names.length > FEW_NAMES && <Search label="Find by name" value={search} onChange={setSearch} />}
      <div class="spread">
        {names
          .filter((name) => value.includes(name) || matches(search, name))
          .map((name) => (
            <Tick key={name} label={name} value={value.includes(name)} onChange={(isTicked) => set(name, isTicked)} />
          ))}
      </div>
    </fieldset>
  );
}

/** Says that it is done, or shows what still needs the user. */
export function tellOutcome(done: string, change: Pick<ServiceChange, 'copies'> & Partial<ServiceChange>): void {
  const { copies, movedSecrets = [], missingSecrets = [] } = change;
  const text = movedSecrets.length > 0 ? `${done} These are now kept as secrets: ${movedSecrets.join(', ')}.` : done;
  const left = copies.filter(({ outcome }) => outcome === 'failed' || outcome === 'pending');
  if (left.length + missingSecrets.length === 0) return void announce(text);
  const content = (): VNode => (
    <>
      <p>{text}</p>
      <CopyEffects copies={left} />
      {missingSecrets.length > 0 && <MissingSecrets names={missingSecrets} />}
    </>
  );
  void openDialog('Something is left to do', content, 'narrow');
}

interface ServiceFormProps {
  /** Undefined for a new one. */
  service: string | undefined;
  choices: ServiceChoices;
  onSaved(name: string, change: ServiceChange): void;
}

function ServiceForm({ service, choices, onSaved }: ServiceFormProps): VNode {
  const { servers, otherServices } = choices;
  const [name, setName] = useState(service ?? '');
  const [draft, setDraft] = useState(draftOf(choices));
  const [neededBy, setNeededBy] = useState(servers.flatMap((one) => (one.needsService === service ? one.name : [])));
  const bound = binderOf(draft, setDraft);
  const save = async (): Promise<void> => {
    const request = { name: name.trim(), entry: changesOf(draftOf(choices), draft), neededBy };
    onSaved(request.name, await act('save-service', { ...request, existing: service ? 'update' : 'refuse' }));
  };
  const remarks = servers.flatMap(({ name: server, needsService, hasRelay }) =>
    neededBy.includes(server)
      ? [
          needsService && needsService !== service && `${server} will need this service in place of ${needsService}.`,
          !hasRelay && `A client runs ${server} without a relay, so its calls start nothing until you adopt it.`,
        ]
      : [],
  );
  const probe = PROBES[draft.probeKind];
  return (
    <Form submit="Save" onSubmit={save}>
      {!service && (
        <>
          <p class="lead">
            A host service is a program that a server needs but does not start, such as a database. The first call that
            needs it starts it, and it runs until you stop it.
          </p>
          <Field label="Name" value={name} onChange={setName} required />
        </>
      )}
      <Field
        label="Start command"
        hint="The program and its arguments. Put quotes around any that hold a space."
        required
        {...bound('start')}
      />
      <fieldset class="stack tight">
        <legend>What shows that it is up</legend>
        <Choice label="Kind of check" options={PROBE_CHOICES} {...bound('probeKind')} />
        <Field label={probe.label} hint={probe.hint} required {...bound('probe')} />
      </fieldset>
      {servers.length > 0 && (
        <div class="stack tight">
          <Names
            label="Servers that need it"
            names={servers.map((one) => one.name)}
            value={neededBy}
            onChange={setNeededBy}
          />
          {remarks.map((remark) => remark && <small key={remark}>{remark}</small>)}
        </div>
      )}
      <details>
        <summary>More settings</summary>
        <div class="stack">
          <Field label="Working folder" placeholder="Your home folder" {...bound('cwd')} />
          <Pairs label="Variable" {...bound('env')} />
          <Field
            label="Stop command"
            hint="It is needed for a program that goes into the background, as docker start does."
            {...bound('stop')}
          />
          <Field
            label="Also stop processes with this text"
            hint="Choose text that only this program's command line has, such as its port."
            {...bound('match')}
          />
          <Field label="Seconds that it may take to start" placeholder="60" {...bound('seconds')} />
          {otherServices.length > 0 && (
            <Names label="Services to start first" names={otherServices} {...bound('requires')} />
          )}
          <Field label="Label" {...bound('label')} />
          <Field label="What it is for" {...bound('why')} />
        </div>
      </details>
    </Form>
  );
}

/** Edits a host service, or without a name adds one. */
export async function openServiceForm(service?: string): Promise<void> {
  const choices = await unlockedRequest<ServiceChoices>(`/api/service${queryString({ name: service })}`);
  const content = (close: () => void): VNode => {
    const onSaved = async (name: string, change: ServiceChange): Promise<void> => {
      close();
      await goTo('services');
      tellOutcome(`Saved the service ${name}.`, change);
    };
    return <ServiceForm service={service} choices={choices} onSaved={onSaved} />;
  };
  void openDialog(service ? `Edit ${service}` : 'Add a host service', content, 'narrow');
}

export function AddServiceButton({ kind }: { kind?: 'primary' }): VNode {
  return (
    <Button kind={kind} icon="plus" onClick={() => openServiceForm()}>
      Add a host service
    </Button>
  );
}
