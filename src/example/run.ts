import { OWN_CLIENT } from '../../plugins/client-names.ts';
import { stringAt } from '../core/json.ts';
import type { Machine } from '../core/machine.ts';
import { McpClient } from '../mcp-client/client.ts';
import { connectOwnRelay } from '../mcp-client/own-relay.ts';
import { TOOLS_LIST } from '../protocol/methods.ts';
import { bundleFile } from '../system/bundles.ts';

export const EXAMPLE_NAME = 'bundled-example';

export interface RunningExample {
  /** The text of the tool's result. */
  call(tool: 'pid' | 'crash'): Promise<string>;
  close(): Promise<void>;
}

/** Starts the example behind a relay, with us for its client. */
export async function runExample(machine: Machine): Promise<RunningExample> {
  const { env, cwd } = machine;
  const launch = {
    transport: 'stdio',
    command: process.execPath,
    args: [bundleFile('example')],
    env,
    cwd,
  } as const;
  const { signal } = new AbortController();
  const client = await McpClient.open(connectOwnRelay(machine, EXAMPLE_NAME, OWN_CLIENT, launch), signal);
  await client.list(TOOLS_LIST, signal);
  return {
    call: async (name) => stringAt(await client.request('tools/call', { name }, signal), 'content', 0, 'text') ?? '',
    close: () => client.close(),
  };
}
