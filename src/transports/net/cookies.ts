import { type Cookie, getSetCookies, Headers } from 'undici';

/** What RFC 6265 asks a client to hold for one host. */
const MAX_COOKIES = 50;

interface StoredCookie {
  name: string;
  value: string;
  path: string;
  httpsOnly: boolean;
  expiresAt: number;
}

function parse(line: string): Cookie[] {
  try {
    // The parser gives null for a cookie that is too long, whatever its type says.
    return getSetCookies(new Headers([['set-cookie', line]])).filter((cookie) => cookie?.name);
  } catch {
    return [];
  }
}

/** `Expires` is read against the server's own clock, which ours may be far from. */
function lifetimeMs({ maxAge, expires }: Cookie, date: string | undefined): number {
  if (maxAge !== undefined) return maxAge * 1000;
  const left = Number(expires) - (Date.parse(date ?? '') || Date.now());
  return Number.isNaN(left) ? Number.POSITIVE_INFINITY : left;
}

function isFor({ path, httpsOnly }: StoredCookie, { pathname, protocol }: URL): boolean {
  const isBelow = pathname === path || pathname.startsWith(path.endsWith('/') ? path : `${path}/`);
  return isBelow && (protocol === 'https:' || !httpsOnly);
}

/** One session's cookies, by which a balancer keeps it on one machine. A session never leaves its host, so `Domain` plays no part. */
export class CookieJar {
  private readonly cookies = new Map<string, StoredCookie>();

  constructor(private readonly onValue: (value: string) => void) {}

  store(url: URL, setCookie: readonly string[], date: string | undefined): void {
    for (const cookie of setCookie.flatMap(parse)) {
      const { name, value, secure = false } = cookie;
      const path = cookie.path || url.pathname.replace(/\/[^/]*$/, '') || '/';
      const key = `${name};${path}`;
      if (this.cookies.get(key)?.value !== value) this.onValue(value.replace(/^"(.*)"$/, '$1'));
      this.cookies.delete(key);
      const expiresAt = Date.now() + lifetimeMs(cookie, date);
      this.cookies.set(key, { name, value, path, httpsOnly: secure && url.protocol === 'https:', expiresAt });
    }
    for (const key of [...this.cookies.keys()].slice(0, -MAX_COOKIES)) this.cookies.delete(key);
  }

  /** The `Cookie` header. The entry's own cookies go along, but for those that the server has set anew. */
  headerFor(url: URL, configured: string | undefined): string | undefined {
    const live = [...this.cookies.values()].filter((cookie) => cookie.expiresAt > Date.now() && isFor(cookie, url));
    if (live.length === 0) return configured;
    const names = new Set(live.map(({ name }) => name));
    const kept = (configured ?? '').split(/;\s*/).filter((pair) => pair && !names.has(pair.replace(/=.*/, '')));
    live.sort((a, b) => b.path.length - a.path.length);
    return [...kept, ...live.map(({ name, value }) => `${name}=${value}`)].join('; ');
  }

  clear(): void {
    this.cookies.clear();
  }
}
