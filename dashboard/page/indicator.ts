// The count of problems where it is seen without a look at the page: the title, the tab's icon and the app's icon.
import { browserKey } from './data/browser-key.ts';
import { problemCount, readStates, readStatus } from './data/problem-count.ts';

const HIDDEN_MS = 15_000;
const SIZE = 64;

const plainIcon = Object.assign(new Image(), { src: '/icon.svg' });

function iconWith(mark: string, color: string): string {
  const canvas = Object.assign(document.createElement('canvas'), { width: SIZE, height: SIZE });
  const pen = canvas.getContext('2d');
  if (!pen) return plainIcon.src;
  if (plainIcon.naturalWidth > 0) pen.drawImage(plainIcon, 0, 0, SIZE, SIZE);
  if (mark) {
    pen.fillStyle = color;
    pen.arc(40, 40, 24, 0, 2 * Math.PI);
    pen.fill();
    Object.assign(pen, { fillStyle: '#fff', font: 'bold 40px sans-serif', textAlign: 'center' });
    pen.fillText(mark, 40, 54, 40);
  }
  return canvas.toDataURL();
}

/** Without a number the badge is a dot, and 0 clears it. Firefox has none. */
function showBadge(count: number | undefined): void {
  navigator.setAppBadge?.(count).catch(() => {});
}

function show(): void {
  const count = problemCount.value;
  const mark = count === 0 ? '' : String(count ?? '?');
  document.title = mark ? `(${mark}) mcp-manager` : 'mcp-manager';
  document.querySelector('link[rel=icon]')?.setAttribute('href', iconWith(mark, count ? '#d92d3a' : '#5e636d'));
  showBadge(count);
}

/** A visible page reads more than this anyway. */
async function readWhileHidden(): Promise<void> {
  // An unlocked page has the port's holder prove itself, and so notices a stranger.
  // Passive, or a page left open all day would have remote servers checked all day.
  if (document.hidden)
    await (browserKey.value ? readStatus('/api/status?passive') : readStates('/api/states?passive')).catch(() => {});
  // Another window may have cleared the badge as it closed.
  showBadge(problemCount.value);
  // Set after an answer and not by a timer, as Chromium runs a hidden page's chain of timers only once a minute.
  setTimeout(readWhileHidden, HIDDEN_MS);
}

export function showCountOutside(): void {
  problemCount.subscribe(show);
  plainIcon.decode().then(show, show);
  // The badge would outlast the window that keeps it true.
  addEventListener('pagehide', () => showBadge(0));
  // Chromium does not freeze a hidden page that holds a lock.
  navigator.locks?.request('count', { mode: 'shared' }, () => new Promise(() => {})).catch(() => {});
  setTimeout(readWhileHidden, HIDDEN_MS);
}
