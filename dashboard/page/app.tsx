import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Status } from '../../src/operations/supervision/status.ts';
import { countTroubled, groupServers } from '../../src/views/server-groups.ts';
import { Dialogs } from './base/dialogs.tsx';
import { useStore } from './base/store.ts';
import { ClientsPage } from './clients.tsx';
import { isOnline, isRefused } from './data/requests.ts';
import { type Route, route } from './data/route.ts';
import { token } from './data/token.ts';
import { LIVE_MS, useRead } from './data/use-read.ts';
import { InspectPage } from './inspect/page.tsx';
import { InventoryPage } from './inventory/page.tsx';
import { LockedPage } from './locked.tsx';
import { OverviewPage } from './overview/page.tsx';
import { ProjectsPage } from './projects.tsx';
import { ServerPage } from './server/page.tsx';
import { ServicesPage } from './services.tsx';
import { TopBar } from './top-bar.tsx';
import { WARN } from './ui/badge.tsx';
import { Loaded, Note } from './ui/layout.tsx';
import { Toasts } from './ui/toasts.tsx';
import { UpdatesPage } from './updates/page.tsx';

function pageFor({ page, query }: Route, status: Status): VNode {
  if (page === 'server') return <ServerPage servers={status.servers} query={query} />;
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

export function App(): VNode {
  const current = useStore(route);
  const [hasToken, refused, online] = [useStore(token) !== null, useStore(isRefused), useStore(isOnline)];
  const isLocked = !hasToken || refused;
  // Also while locked, so that the page unlocks again when a manager that knows its token is back.
  const status = useRead('status', {}, LIVE_MS);
  const troubled = isLocked ? 0 : countTroubled(groupServers(status.data?.servers ?? []));
  const main = useRef<HTMLElement>(null);

  useEffect(() => {
    addEventListener('keydown', focusSearch);
    return route.subscribe(() => {
      scrollTo(0, 0);
      main.current?.focus({ preventScroll: true });
    });
  }, []);
  useEffect(() => {
    document.title = troubled > 0 ? `(${troubled}) mcp-manager` : 'mcp-manager';
  }, [troubled]);

  return (
    <>
      <TopBar page={current.page} troubled={troubled} isLocked={isLocked} isOnline={online} />
      <main ref={main} tabIndex={-1} class="stack">
        <div role="alert">
          {!online && (
            <Note look={WARN}>
              No manager answers, so this is the last that was known. The page reconnects by itself once one runs, such
              as <code>mcp-manager dashboard</code>. <code>mcp-manager autostart on</code> keeps one up from login.
            </Note>
          )}
        </div>
        {isLocked ? (
          <LockedPage wasRefused={refused} />
        ) : (
          <Loaded reading={status}>{(data) => pageFor(current, data)}</Loaded>
        )}
      </main>
      <Dialogs />
      <Toasts />
    </>
  );
}
