import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ComparedPackage } from '../../../src/operations/packages/inspect.ts';
import { act } from '../data/requests.ts';
import { useQuery } from '../data/route.ts';
import { useRead } from '../data/use-read.ts';
import { linesOf, matches } from '../format.ts';
import { Button, VerbButton } from '../ui/button.tsx';
import { Field, Form, Search } from '../ui/fields.tsx';
import { Empty, FileProblems, Loaded, PageHead, Panel } from '../ui/layout.tsx';
import { Comparison, showInspection } from './comparison.tsx';
import { openSourceForm, RegistrySearch } from './find.tsx';

async function inspect(name: string, args: string[] = []): Promise<void> {
  const result = await act('inspect', { package: name, args });
  if (result.ran) showInspection(result);
}

function InspectForm(): VNode {
  const [name, setName] = useState('');
  const [args, setArgs] = useState('');
  return (
    <div class="card inline-form">
      <Form submit="Inspect" onSubmit={() => inspect(name.trim(), linesOf(args))}>
        <Field
          label="Package to inspect"
          value={name}
          onChange={setName}
          required
          hint="An npm name, uvx:NAME, a folder or tarball, or a URL."
        />
        <Field label="Arguments" value={args} onChange={setArgs} rows={1} hint="One per line." />
      </Form>
    </div>
  );
}

function Results({ packages }: { packages: readonly ComparedPackage[] }): VNode {
  const [search, setSearch] = useQuery('compare');
  const inspected = packages.flatMap(({ inspection, usedBy }) => (inspection ? { ...inspection, usedBy } : []));
  const words = linesOf(search.replaceAll(' ', '\n'));
  const results = inspected.filter(
    (result) => words.length === 0 || words.some((word) => matches(word, result.package)),
  );
  const filter = (inspected.length > 2 || search) && (
    <Search label="Names to compare" value={search} onChange={setSearch} />
  );
  return (
    <Panel title="Side by side" tools={filter}>
      {results.length > 0 ? (
        <Comparison results={results} />
      ) : (
        <Empty>{search ? 'No result matches.' : 'Each package that you inspect gets a column here.'}</Empty>
      )}
    </Panel>
  );
}

function Uninspected({ packages }: { packages: readonly ComparedPackage[] }): VNode | null {
  const waiting = packages.filter(({ inspection }) => inspection === null);
  if (waiting.length === 0) return null;
  return (
    <Panel title="In use, and not inspected yet">
      <ul class="rows">
        {waiting.map(({ package: name, usedBy }) => (
          <li key={name}>
            <p class="grow">
              <code>{name}</code> <small>{usedBy.join(', ')}</small>
            </p>
            <VerbButton verb="Inspect" of={name} onClick={() => inspect(name)} />
          </li>
        ))}
      </ul>
    </Panel>
  );
}

export function InspectPage(): VNode {
  const reading = useRead('inspections', {});
  return (
    <>
      <PageHead
        title="Inspect"
        lead="See a server's tools and what they cost before you install it. It runs only after your yes."
      >
        <Button icon="plus" onClick={() => void openSourceForm()}>
          Install a server
        </Button>
      </PageHead>
      <RegistrySearch />
      <InspectForm />
      <Loaded reading={reading}>
        {({ packages, problems }) => (
          <>
            <FileProblems problems={problems} />
            <Results packages={packages} />
            <Uninspected packages={packages} />
          </>
        )}
      </Loaded>
    </>
  );
}
