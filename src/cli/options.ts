import { InvalidArgumentError, Option } from 'commander';

export const syncedOption = (): Option =>
  new Option('--include-synced', "also put this machine's paths into files that git tracks or an editor syncs");

export const clientsOption = (): Option =>
  new Option('--clients, --client <id>', 'only this client; repeat it or use commas for several').argParser(
    (ids, earlier: string[] = []) => [...earlier, ...ids.split(',')],
  );

/** An entry's `clients`, parted by commas. */
export const recipientsOption = (): Option =>
  new Option('--client, --clients <ids>', 'the clients that get it, with commas (default: all; "" is none)').argParser(
    (ids, earlier: string | undefined) => (earlier ? `${earlier},${ids}` : ids),
  );

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Give a whole number above 0.');
  return Number(text);
}

export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
