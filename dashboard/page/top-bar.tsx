import type { VNode } from 'preact';
import type { Status } from '../../src/operations/supervision/status.ts';
import { useStore } from './base/store.ts';
import { problemCount } from './data/problem-count.ts';
import { lock } from './data/unlock.ts';
import { Button } from './ui/button.tsx';

const PAGES = {
  '': 'Overview',
  inventory: 'Inventory',
  projects: 'Projects',
  inspect: 'Inspect',
  updates: 'Updates',
  services: 'Services',
  clients: 'Clients',
};

const { dataset } = document.documentElement;
dataset.theme = localStorage.getItem('theme') ?? '';

/** Going back to the system's own theme follows the system again. */
function switchTheme(): void {
  const opposite = matchMedia('(prefers-color-scheme: dark)').matches ? 'light' : 'dark';
  dataset.theme = dataset.theme === opposite ? '' : opposite;
  localStorage.setItem('theme', dataset.theme);
}

interface TopBarProps {
  page: string;
  /** Undefined until it has been read. */
  status?: Status | 'locked';
  isOnline: boolean;
}

export function TopBar({ page, status, isOnline }: TopBarProps): VNode {
  const section = Object.hasOwn(PAGES, page) ? page : '';
  const troubled = useStore(problemCount) ?? 0;
  const isLocked = status === 'locked';
  const hasServices = section === 'services' || (!isLocked && Boolean(status?.services.length));
  const shown = Object.entries(PAGES).filter(([id]) => id !== 'services' || hasServices);
  return (
    <header class="top-bar">
      <a class="brand" href="#/">
        <img src="/icon.svg" alt="" />
        mcp-manager
      </a>
      {!isLocked && (
        <nav aria-label="Pages">
          {shown.map(([id, title]) => (
            <a key={id} href={`#/${id}`} aria-current={id === section ? 'page' : undefined}>
              {title}
              {id === '' && troubled > 0 && <span class="count">{troubled}</span>}
            </a>
          ))}
        </nav>
      )}
      <div class="spread">
        <span class={`pulse ${isOnline ? 'good' : 'warn'}`}>{isOnline ? 'Live' : 'Reconnecting…'}</span>
        <Button kind="ghost" icon="contrast" label="Switch between light and dark" onClick={switchTheme} />
        {!isLocked && <Button kind="ghost" icon="lock" label="Lock this browser" onClick={lock} />}
      </div>
    </header>
  );
}
