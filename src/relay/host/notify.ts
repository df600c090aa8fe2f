import { oneLine, truncate } from '../../core/text.ts';
import type { Recorder, ServerEvent } from '../../store/events.ts';
import type { RunCommand } from '../../system/run.ts';

const TITLE = 'mcp-manager';
const MAX_TEXT_LENGTH = 240;

const APPLESCRIPT = ['on run argv', `display notification (item 1 of argv) with title "${TITLE}"`, 'end run'];

const powershell = (text: string): string =>
  `Add-Type -AssemblyName System.Windows.Forms, System.Drawing
$icon = New-Object System.Windows.Forms.NotifyIcon -Property @{ Icon = [Drawing.SystemIcons]::Information; Visible = $true }
$text = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('${Buffer.from(text).toString('base64')}'))
$icon.ShowBalloonTip(5000, '${TITLE}', $text, 'None'); Start-Sleep 6; $icon.Dispose()`;

/** The command that shows a desktop notification. The text is never part of a script, nor read as markup. */
export function notificationCommand(platform: NodeJS.Platform, text: string): [string, string[]] {
  if (platform === 'darwin') return ['osascript', [...APPLESCRIPT.flatMap((line) => ['-e', line]), '--', text]];
  if (platform === 'win32') {
    return [
      'powershell',
      ['-NoProfile', '-EncodedCommand', Buffer.from(powershell(text), 'utf16le').toString('base64')],
    ];
  }
  return ['notify-send', ['--', TITLE, text.replace(/[&<>\\]/g, (char) => `&#${char.charCodeAt(0)};`)]];
}

/** A recorder that also tells the desktop when the server has failed and when it has recovered, but not of each retry. */
export function notifying(recorder: Recorder, name: string, isOn: () => boolean, run: RunCommand): Recorder {
  let failed = false;
  const newsIn = ({ type, message }: ServerEvent): string | undefined => {
    if (type !== (failed ? 'connect' : 'failed')) return undefined;
    failed = !failed;
    return failed ? `"${name}" has failed. ${message ?? ''}` : `"${name}" is working again.`;
  };
  return {
    call: (call) => recorder.call(call),
    stderr: (chunk) => recorder.stderr(chunk),
    event(event) {
      recorder.event(event);
      const news = newsIn(event);
      if (news && isOn()) void run(...notificationCommand(process.platform, truncate(oneLine(news), MAX_TEXT_LENGTH)));
    },
  };
}
