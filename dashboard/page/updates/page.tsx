import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { forPeople } from '../../../src/core/diagnosis.ts';
import { messageOf } from '../../../src/core/errors.ts';
import type { PackageVersions, Updates } from '../../../src/operations/versions/list.ts';
import { act } from '../data/requests.ts';
import { serverLink, useQuery } from '../data/route.ts';
import type { ReadState } from '../data/use-read.ts';
import { matches } from '../format.ts';
import { Badge, GOOD, INFO, Places, STATE_LOOKS, WARN } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Search } from '../ui/fields.tsx';
import { Empty, Facts, Loaded, Note, Notes, PageHead } from '../ui/layout.tsx';
import { offerSwitch } from './switch-dialog.tsx';

function Stability({ outdated, error, fallback }: PackageVersions): VNode {
  if (fallback !== null) return <Badge look={WARN}>held back</Badge>;
  if (error !== null) return <Badge look={STATE_LOOKS.unsupervised}>not checked</Badge>;
  return outdated ? <Badge look={INFO}>out of date</Badge> : <Badge look={GOOD}>up to date</Badge>;
}

interface CardProps {
  row: PackageVersions;
  /** Other clients run this server at another version. */
  hasNamesakes: boolean;
  changed(): void;
}

function PackageCard({ row, hasNamesakes, changed }: CardProps): VNode {
  const { name, clients, project, current, latest, previous, pinned, outdated, fallback, error } = row;
  const client = hasNamesakes && clients.length === 1 ? clients[0] : undefined;
  const offer = (to?: string): Promise<void> =>
    offerSwitch({ name, client, project: project ?? undefined, to }, changed);
  const facts = {
    Package: <code>{row.package}</code>,
    Current: current === null ? 'whichever is the latest at its next start' : `${current}${pinned ? ', pinned' : ''}`,
    Latest: latest,
  };
  return (
    <li class="card">
      <div class="spread">
        <h2>
          <a href={serverLink({ name, project })}>{name}</a>
        </h2>
        <Places clients={clients} project={project} />
        <span class="grow" />
        <Stability {...row} />
      </div>
      {fallback && <Note look={WARN}>{forPeople(fallback)}</Note>}
      {error && <Note look={WARN}>{error}</Note>}
      <Facts of={facts} />
      <div class="spread last">
        {outdated && (
          <Button kind="primary" label={`Try ${latest} of ${name}`} onClick={() => offer()}>{`Try ${latest}…`}</Button>
        )}
        {previous !== null && !(outdated && previous === latest) && (
          <Button icon="undo" label={`Go back to ${previous} of ${name}`} onClick={() => offer('previous')}>
            {`Go back to ${previous}…`}
          </Button>
        )}
      </div>
    </li>
  );
}

export function UpdatesPage(): VNode {
  const [reading, setReading] = useState<ReadState<Updates>>({});
  const [only] = useQuery('server');
  const [search, setSearch] = useQuery('filter');
  // Not polled, as each check asks the registries.
  const check = (): Promise<void> =>
    act('updates', { name: only || undefined }).then(
      (data) => setReading({ data }),
      (error) => setReading({ error: messageOf(error) }),
    );
  useEffect(() => {
    setReading({});
    void check();
  }, [only]);
  const isListed = (row: PackageVersions): boolean => matches(search, row.name, row.package);
  return (
    <>
      <PageHead
        title="Updates"
        lead="A version is tried on the side first. You see how its tools differ, and then choose."
      >
        {only ? (
          <a class="button" href="#/updates">
            Show all servers
          </a>
        ) : (
          <Search label="Filter servers" value={search} onChange={setSearch} />
        )}
        <Button icon="restart" onClick={check}>
          Check again
        </Button>
      </PageHead>
      <Loaded reading={reading}>
        {({ servers, skipped }) => (
          <>
            {servers.length === 0 && (
              <Empty>{`${only ? `${only} runs no` : 'No server runs a'} package through npx, uvx or their like.`}</Empty>
            )}
            {servers.length > 0 && !servers.some(isListed) && <Empty>No server matches.</Empty>}
            <ul class="cards">
              {servers
                .filter(isListed)
                .toSorted((a, b) => Number(b.outdated) - Number(a.outdated))
                .map((row) => (
                  <PackageCard
                    key={JSON.stringify([row.name, row.clients, row.project])}
                    row={row}
                    hasNamesakes={servers.some(
                      (other) => other !== row && other.name === row.name && other.project === row.project,
                    )}
                    changed={check}
                  />
                ))}
            </ul>
            <Notes
              look={INFO}
              texts={[...new Set(skipped.map(({ name, reason }) => `${name} was not checked. ${reason}`))]}
            />
          </>
        )}
      </Loaded>
    </>
  );
}
