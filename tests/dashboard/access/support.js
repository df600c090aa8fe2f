import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

/** Puts stand-ins for xdg-open and systemctl on the box's PATH, so that no test reaches a real desktop. */
export function fakeDesktop(box) {
  const program = (name, script) => chmodSync(box.write(`bin/${name}`, `#!/bin/sh\n${script}\n`), 0o755);
  const log = join(box.userHome, 'opened');
  program('xdg-open', 'echo "$DISPLAY $*" >> "$HOME/opened"');
  program('systemctl', 'exit 1');
  box.env.PATH = join(box.userHome, 'bin') + delimiter + box.env.PATH;
  const opened = () => (existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n') : []);
  const file = () => fileURLToPath(opened().at(-1).split(' ')[1]);
  return {
    program,
    opened,
    file,
    link: () => /url=([^"]+)/.exec(readFileSync(file(), 'utf8'))[1].replace('&amp;', '&'),
  };
}

export const postTo = (box, name, body) =>
  fetch(`${box.url}/api/${name}`, { method: 'POST', body: JSON.stringify(body) });

export const ticketOf = (link) => new URLSearchParams(new URL(link).hash.slice(1)).get('unlock');

/** Another program on the box's port. `heard` has all that it was sent. */
export async function stranger(box) {
  const heard = [];
  const server = createServer((request, response) => {
    heard.push(request.url, ...request.rawHeaders);
    response.end('{"servers": []}');
  });
  const leave = () => server.close().closeAllConnections();
  onTestFinished(leave);
  await once(server.listen(box.port, '127.0.0.1'), 'listening');
  return { heard, leave };
}
