// The count of problems where it is seen without a look at the page: the title, the tab's icon and the app's icon.
import { problemCount, readStates } from './data/problem-count.ts';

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

function show(): void {
  const count = problemCount.value;
  const mark = count === 0 ? '' : String(count ?? '?');
  document.title = mark ? `(${mark}) mcp-manager` : 'mcp-manager';
  document.querySelector('link[rel=icon]')?.setAttribute('href', iconWith(mark, count ? '#d92d3a' : '#5e636d'));
  // Without a number the badge is a dot, and 0 clears it. Firefox has none.
  navigator.setAppBadge?.(count).catch(() => {});
}

/** A visible page reads more than this anyway. */
async function readWhileHidden(): Promise<void> {
  if (document.hidden) await readStates().catch(() => {});
  // Set after an answer and not by a timer, as Chromium runs a hidden page's chain of timers only once a minute.
  setTimeout(readWhileHidden, HIDDEN_MS);
}

export function showCountOutside(): void {
  problemCount.subscribe(show);
  plainIcon.decode().then(show, show);
  // Chromium does not freeze a hidden page that holds a lock.
  navigator.locks?.request('count', { mode: 'shared' }, () => new Promise(() => {})).catch(() => {});
  setTimeout(readWhileHidden, HIDDEN_MS);
}
