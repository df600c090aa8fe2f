import { attempt } from '../core/attempt.ts';
import { runQuietly } from './run.ts';
import { showBalloon } from './windows/balloon.ts';

const TITLE = 'mcp-manager';
const APPLESCRIPT = ['on run argv', `display notification (item 1 of argv) with title "${TITLE}"`, 'end run'];

/** The text is never part of a script, nor read as markup. */
export function notificationCommand(platform: NodeJS.Platform, text: string): [string, string[]] {
  if (platform === 'darwin')
    return ['/usr/bin/osascript', [...APPLESCRIPT.flatMap((line) => ['-e', line]), '--', text]];
  return ['notify-send', ['--', TITLE, text.replace(/[&<>\\]/g, (char) => `&#${char.charCodeAt(0)};`)]];
}

/** Tells the desktop, if there is one. */
export function showNotification(text: string): void {
  if (process.platform === 'win32') attempt(() => showBalloon(TITLE, text));
  else void runQuietly(...notificationCommand(process.platform, text));
}
