import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { messageOf } from '../../../src/core/errors.ts';
import type { Findings } from '../../../src/operations/packages/discover-packages.ts';
import { openDialog } from '../base/dialogs.tsx';
import { act } from '../data/requests.ts';
import { route, useQuery } from '../data/route.ts';
import { BAD } from '../ui/badge.tsx';
import { VerbButton } from '../ui/button.tsx';
import { Field, Form } from '../ui/fields.tsx';
import { Empty, Notes, Panel } from '../ui/layout.tsx';
import { complain } from '../ui/toasts.tsx';
import { openInstall } from './install-form.tsx';

function SourceForm({ close }: { close(): void }): VNode {
  const [source, setSource] = useState('');
  const [name, setName] = useState('');
  return (
    <Form submit="Continue" onSubmit={() => openInstall(source, name.trim() || undefined).then(close)}>
      <Field
        label="Server"
        rows={8}
        required
        hint="A name from the MCP registry, an npm name, uvx:NAME, a URL, or any snippet from a README."
        value={source}
        onChange={setSource}
      />
      <Field
        label="Name"
        hint="Optional. Of several servers in a snippet, it chooses one."
        value={name}
        onChange={setName}
      />
    </Form>
  );
}

export const openSourceForm = (): Promise<void> =>
  openDialog('Install a server', (close) => <SourceForm close={close} />, 'narrow');

function Found({ packages, misses, more }: Findings): VNode {
  return (
    <Panel title={more ? `The first ${packages.length} in the registry` : 'In the registry'}>
      <Notes look={BAD} texts={misses.map(({ message }) => message)} />
      {packages.length + misses.length === 0 && <Empty>No server has that in its name.</Empty>}
      <ul class="rows">
        {packages.map(({ name, version, description, deprecated }) => (
          <li key={name}>
            <p class="grow">
              <code>{name}</code> <small>{version}</small>
              <br />
              {[deprecated, description].filter(Boolean).join(' ')}
            </p>
            <VerbButton verb="Install" of={name} onClick={() => openInstall(name)} />
          </li>
        ))}
      </ul>
    </Panel>
  );
}

/** The latest search, so that Back does not ask the registry again. */
let remembered: { query: string; findings: Findings } | undefined;

export function RegistrySearch(): VNode {
  const [asked, setAsked] = useQuery('find');
  const [typed, setTyped] = useState(asked);
  const [found, setFound] = useState(remembered);
  const search = async (query: string): Promise<void> => {
    remembered = { query, findings: await act('search', { query }) };
    setFound(remembered);
    // The user may have left the page while the registry answered.
    if (route.value.page === 'inspect') setAsked(query);
  };
  useEffect(() => {
    setTyped(asked);
    if (asked && asked !== remembered?.query) search(asked).catch((error) => complain(messageOf(error)));
  }, [asked]);
  return (
    <>
      <div class="card inline-form">
        <Form submit="Search" onSubmit={() => search(typed.trim())}>
          <Field
            label="Find in the MCP registry"
            value={typed}
            onChange={setTyped}
            required
            hint="A part of its name. Anyone can publish there."
          />
        </Form>
      </div>
      {found?.query === asked && <Found {...found.findings} />}
    </>
  );
}
