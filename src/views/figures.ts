// The dashboard's page imports this, so it uses nothing of Node's.
import prettyBytes from 'pretty-bytes';
import prettyMs from 'pretty-ms';

export const amountText = (amount: number): string => amount.toLocaleString('en-US');
export const memoryText = (bytes: number): string => prettyBytes(bytes, { binary: true });
export const uptimeText = (ms: number): string => prettyMs(Math.max(ms, 1000), { compact: true });

export function orDash(value: number | null, format: (value: number) => string = String): string {
  return value === null ? '-' : format(value);
}
