import { render } from 'preact';
import { OWN_HOST } from '../shared/unlock.ts';
import { App } from './app.tsx';
import { ignoreSecondClicks } from './base/double-click.ts';
import { keepFocus } from './base/focus.ts';
import { TakeWay } from './base/ways.ts';
import { loadKey } from './data/browser-key.ts';
import { redeemLink } from './data/unlock.ts';
import { showCountOutside } from './indicator.ts';
import { takeWay } from './way-actions.tsx';

async function start(): Promise<void> {
  document.body.replaceChildren();
  await loadKey();
  await redeemLink();
  // Pasting a link into an open tab changes only the fragment.
  addEventListener('hashchange', ({ oldURL }) => void redeemLink(oldURL && new URL(oldURL).hash));
  keepFocus();
  ignoreSecondClicks();
  showCountOutside();
  render(
    <TakeWay.Provider value={takeWay}>
      <App />
    </TakeWay.Provider>,
    document.body,
  );
}

if (location.hostname === OWN_HOST) void start();
else location.replace(Object.assign(new URL(location.href), { hostname: OWN_HOST }));
