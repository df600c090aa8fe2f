import type { RemoteTransport, Transport } from './servers.ts';

/** How a server is started, as the config spells it. Strings may hold `${env:X}` and `${secret:X}`. */
export interface DefinitionFields {
  command?: string;
  args?: string[];
  env?: Record<string, string>;
  cwd?: string;
  /** The client reads it, and hands its variables to the relay. */
  envFile?: string;
  url?: string;
  transport?: Transport;
  headers?: Record<string, string>;
}

export interface StdioDefinition extends Pick<DefinitionFields, 'args' | 'env' | 'cwd' | 'envFile'> {
  transport: 'stdio';
  command: string;
}

export interface RemoteDefinition extends Pick<DefinitionFields, 'headers'> {
  transport: RemoteTransport;
  url: string;
}

export type ServerDefinition = StdioDefinition | RemoteDefinition;

/** Undefined for an entry that only sets options for the adopted servers of its name. */
export function parseDefinition(fields: DefinitionFields | undefined): ServerDefinition | undefined {
  const { command, args, env, cwd, envFile, url, transport, headers } = fields ?? {};
  if (url !== undefined) return { transport: transport === 'sse' ? 'sse' : 'http', url, headers };
  return command === undefined ? undefined : { transport: 'stdio', command, args, env, cwd, envFile };
}
