import { nativeFunction } from './api.ts';

const createWindow = nativeFunction(
  'user32.dll',
  'intptr_t CreateWindowExW(uint32_t, str16, void *, uint32_t, int, int, int, int, intptr_t, void *, void *, void *)',
);
const destroyWindow = nativeFunction('user32.dll', 'int DestroyWindow(intptr_t)');
const loadIcon = nativeFunction('user32.dll', 'intptr_t LoadIconW(void *, intptr_t)');
const notifyIcon = nativeFunction('shell32.dll', 'int Shell_NotifyIconW(uint32_t, void *)');

/** Offsets in NOTIFYICONDATAW. Each text must leave room for a NUL. */
const FIELD = { window: 8, flags: 20, icon: 32, text: 304, textBytes: 510, title: 820, titleBytes: 126, end: 976 };
const [ADD, DELETE] = [0, 2];
const WITH_ICON_AND_TEXT = 0x12;
const [MESSAGE_ONLY, INFORMATION_ICON] = [-3, 32516];
const SHOWN_MS = 6000;

/** Shows a notification by way of an icon in the taskbar, which a window must own. Throws where koffi does not load. */
export function showBalloon(title: string, text: string): void {
  const window = createWindow(0, 'STATIC', null, 0, 0, 0, 0, 0, MESSAGE_ONLY, null, null, null);
  const icon = Buffer.alloc(FIELD.end);
  icon.writeUInt32LE(FIELD.end);
  icon.writeBigInt64LE(BigInt(window), FIELD.window);
  icon.writeUInt32LE(WITH_ICON_AND_TEXT, FIELD.flags);
  icon.writeBigInt64LE(BigInt(loadIcon(null, INFORMATION_ICON)), FIELD.icon);
  icon.write(text, FIELD.text, FIELD.textBytes, 'utf16le');
  icon.write(title, FIELD.title, FIELD.titleBytes, 'utf16le');
  notifyIcon(ADD, icon);
  setTimeout(() => {
    notifyIcon(DELETE, icon);
    destroyWindow(window);
  }, SHOWN_MS).unref();
}
