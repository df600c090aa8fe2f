import type { VNode } from 'preact';
import { forgetToken } from './data/token.ts';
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
  /** How many servers need attention. */
  troubled: number;
  isLocked: boolean;
  isOnline: boolean;
}

export function TopBar({ page, troubled, isLocked, isOnline }: TopBarProps): VNode {
  const section = Object.hasOwn(PAGES, page) ? page : '';
  return (
    <header class="top-bar">
      <a class="brand" href="#/">
        <img src="/icon.svg" alt="" />
        mcp-manager
      </a>
      {!isLocked && (
        <nav aria-label="Pages">
          {Object.entries(PAGES).map(([id, title]) => (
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
        {!isLocked && <Button kind="ghost" icon="lock" label="Lock this tab" onClick={forgetToken} />}
      </div>
    </header>
  );
}
