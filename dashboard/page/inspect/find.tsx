import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Findings } from '../../../src/operations/packages/discover-packages.ts';
import { openDialog } from '../base/dialogs.tsx';
import { act } from '../data/requests.ts';
import { BAD } from '../ui/badge.tsx';
import { VerbButton } from '../ui/button.tsx';
import { Field, Form } from '../ui/fields.tsx';
import { Empty, Notes, Panel } from '../ui/layout.tsx';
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

export function RegistrySearch(): VNode {
  const [query, setQuery] = useState('');
  const [findings, setFindings] = useState<Findings>();
  return (
    <>
      <div class="card inline-form">
        <Form submit="Search" onSubmit={async () => setFindings(await act('search', { query }))}>
          <Field
            label="Find in the MCP registry"
            value={query}
            onChange={setQuery}
            required
            hint="A part of its name. Anyone can publish there."
          />
        </Form>
      </div>
      {findings && <Found {...findings} />}
    </>
  );
}
