import { render } from 'preact';
import { App } from './app.tsx';
import { ignoreSecondClicks } from './base/double-click.ts';
import { keepFocus } from './base/focus.ts';
import { takeTokenFromLink } from './data/token.ts';

takeTokenFromLink();
// Pasting the link into an open tab changes only the fragment.
addEventListener('hashchange', takeTokenFromLink);
keepFocus();
ignoreSecondClicks();
document.body.replaceChildren();
render(<App />, document.body);
