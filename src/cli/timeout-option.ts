import { InvalidArgumentError, Option } from 'commander';
import { DEFAULT_TIMEOUT_MS } from '../mcp-client/probe/launch.ts';

const MAX_TIMEOUT_S = 3600;

/** Typed in seconds, and read as milliseconds. */
export function timeoutOption(): Option {
  const help = `how long a server may take to answer (default: ${DEFAULT_TIMEOUT_MS / 1000})`;
  return new Option('--timeout <seconds>', help).argParser((text) => {
    if (Number(text) > 0 && Number(text) <= MAX_TIMEOUT_S) return Number(text) * 1000;
    throw new InvalidArgumentError(`Give a number of seconds above 0, up to ${MAX_TIMEOUT_S}.`);
  });
}
