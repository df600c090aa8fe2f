// Any local user can take the port when it is free. So no key is ever sent: the port's holder and a browser each prove
// to know it, and the holder goes first.

export const CHALLENGE_HEADER = 'X-Challenge';
/** The id of the browser whose key is meant. Without it, the key is the dashboard's token. */
export const BROWSER_HEADER = 'X-Browser';
export const PROOF_HEADER = 'X-Proof';
/** What a browser signs to have one request let in. */
export const NONCE_HEADER = 'X-Nonce';
export const SIGNATURE_HEADER = 'X-Signature';

const ANSWER_WAIT_MS = 10_000;

const bytes = (text: string): Uint8Array<ArrayBuffer> => new TextEncoder().encode(text);

/** A script can sign with the result, but cannot get the secret back out of it. */
export function signingKey(secret: string): Promise<CryptoKey> {
  return crypto.subtle.importKey('raw', bytes(secret), { name: 'HMAC', hash: 'SHA-256' }, false, ['sign']);
}

/** The port is part of it, so a stranger cannot pass a challenge on to a real dashboard on another port. */
export async function signed(key: CryptoKey, role: 'holder' | 'browser', port: number, text: string): Promise<string> {
  const signature = await crypto.subtle.sign('HMAC', key, bytes(`mcp-manager ${role}\n${port}\n${text}`));
  return btoa(String.fromCharCode(...new Uint8Array(signature)));
}

export const portOf = (address: string): number => Number(new URL(address).port || 80);

/** The holder's headers, or undefined where it does not know the key. Rejects where nothing answers. */
export async function challenge(address: string, key: CryptoKey, browser?: string): Promise<Headers | undefined> {
  const text = crypto.randomUUID();
  const { headers } = await fetch(address, {
    method: 'HEAD',
    headers: { [CHALLENGE_HEADER]: text, ...(browser && { [BROWSER_HEADER]: browser }) },
    redirect: 'manual',
    signal: AbortSignal.timeout(ANSWER_WAIT_MS),
  });
  return headers.get(PROOF_HEADER) === (await signed(key, 'holder', portOf(address), text)) ? headers : undefined;
}
