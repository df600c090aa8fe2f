import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Status } from '../../src/operations/supervision/status.ts';
import { Dialogs } from './base/dialogs.tsx';
import { useStore } from './base/store.ts';
import { ClientsPage } from './clients.tsx';
import { browserKey } from './data/browser-key.ts';
import { commands } from './data/commands.ts';
import { readStatus } from './data/problem-count.ts';
import { isOnline } from './data/requests.ts';
import { type Route, route } from './data/route.ts';
import { LIVE_MS, usePolled } from './data/use-read.ts';
import { InspectPage } from './inspect/page.tsx';
import { InventoryPage } from './inventory/page.tsx';
import { LockedPage } from './locked.tsx';
import { OverviewPage } from './overview/page.tsx';
import { Command } from './parts/command.tsx';
import { ProjectsPage } from './projects.tsx';
import { ServerPage } from './server/page.tsx';
import { ServicesPage } from './services.tsx';
import { TopBar } from './top-bar.tsx';
import { WARN } from './ui/badge.tsx';
import { Loaded, Note } from './ui/layout.tsx';
import { Toasts } from './ui/toasts.tsx';
import { UpdatesPage } from './updates/page.tsx';

function pageFor({ page, query }: Route, status: Status): VNode {
  if (page === 'server') return <ServerPage status={status} query={query} />;
  if (page === 'inventory') return <InventoryPage />;
  if (page === 'projects') return <ProjectsPage query={query} />;
  if (page === 'inspect') return <InspectPage />;
  if (page === 'updates') return <UpdatesPage />;
  if (page === 'services') return <ServicesPage status={status} />;
  if (page === 'clients') return <ClientsPage />;
  return <OverviewPage status={status} />;
}

function focusSearch(event: KeyboardEvent): void {
  const isTyping = (event.target as Element).closest('input:not([type=checkbox]), textarea, select, dialog');
  const search = document.querySelector<HTMLElement>('input[type=search]');
  if (event.key !== '/' || isTyping || !search) return;
  event.preventDefault();
  search.focus();
}

function Offline(): VNode {
  return (
    <Note look={WARN}>
      <div class="stack tight">
        <Command line={commands.dashboard}>
          <strong>No manager answers, so this is the last that was known.</strong> The page reconnects by itself once
          one runs. This command starts one.
        </Command>
        <Command line={commands.autostart}>This one keeps a manager running from login.</Command>
      </div>
    </Note>
  );
}

function Frame({ status, children }: { status?: Status | 'locked'; children: ComponentChildren }): VNode {
  const [{ page }, online] = [useStore(route), useStore(isOnline)];
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    addEventListener('keydown', focusSearch);
    return route.subscribe(() => {
      scrollTo(0, 0);
      main.current?.focus({ preventScroll: true });
    });
  }, []);
  return (
    <>
      <TopBar page={page} status={status} isOnline={online} />
      <main ref={main} tabIndex={-1} class={`stack ${online ? '' : 'stale'}`}>
        <div role="alert">{!online && <Offline />}</div>
        {children}
      </main>
    </>
  );
}

/** All that it has read, and its dialogs, go when the browser is locked. */
function Unlocked(): VNode {
  const current = useStore(route);
  const status = usePolled('/api/status', readStatus, LIVE_MS);
  return (
    <>
      <Frame status={status.data}>
        <Loaded reading={status}>{(data) => pageFor(current, data)}</Loaded>
      </Frame>
      <Dialogs />
      <Toasts />
    </>
  );
}

export function App(): VNode {
  if (useStore(browserKey)) return <Unlocked />;
  return (
    <Frame status="locked">
      <LockedPage />
    </Frame>
  );
}
