import { validateHeaderName, validateHeaderValue } from 'node:http';
import { unescape as percentDecode } from 'node:querystring';
import { UserError } from '../../core/errors.ts';
import type { RemoteLaunch } from '../../core/servers.ts';
import type { HeaderMap } from './request.ts';

/** These describe one connection or one session, so an entry has no say in them. */
const NOT_CONFIGURABLE = new Set([
  'connection',
  'content-length',
  'expect',
  'keep-alive',
  'transfer-encoding',
  'upgrade',
  'accept-encoding',
  'last-event-id',
  'mcp-session-id',
]);

/** A server's URL, and the headers that go with every request to it. */
export interface ServerAddress {
  url: URL;
  headers: HeaderMap;
}

function checkedHeader([name, written]: [string, string]): [string, string] {
  const value = written.trim();
  try {
    validateHeaderName(name);
    validateHeaderValue(name, value);
  } catch {
    const shown = JSON.stringify(name.split(/[:\r\n]/)[0]);
    throw new UserError(`The header ${shown} holds a line break or a character that HTTP forbids.`);
  }
  return [name.toLowerCase(), value];
}

/** Throws a UserError, which quotes no value, for what cannot be sent. */
export function addressOf(launch: Pick<RemoteLaunch, 'url' | 'headers'>): ServerAddress {
  const url = URL.parse(launch.url);
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new UserError("The server's URL must be a whole http:// or https:// address.");
  }
  const headers = Object.entries(launch.headers).map(checkedHeader);
  if (url.username || url.password) {
    const credentials = Buffer.from(percentDecode(`${url.username}:${url.password}`));
    headers.unshift(['authorization', `Basic ${credentials.toString('base64')}`]);
  }
  Object.assign(url, { username: '', password: '', hash: '' });
  const configured = Object.fromEntries(headers.filter(([name]) => !NOT_CONFIGURABLE.has(name)));
  // A proxy that compresses often holds events back.
  return { url, headers: { 'user-agent': 'mcp-manager', 'accept-encoding': 'identity', ...configured } };
}
