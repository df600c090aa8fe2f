import type { Command } from 'commander';
import { login } from '../../operations/login/login.ts';
import { describeLogin } from '../../views/login.ts';
import { contextOf } from '../context.ts';
import { type CommonOptions, describe, jsonOption, positiveInteger, selectorOf, withSelector } from '../options.ts';
import { show } from '../output.ts';

const SECRET_VARIABLE = 'MCP_MANAGER_CLIENT_SECRET';

interface LoginOptions extends CommonOptions {
  url?: string;
  scope?: string;
  clientId?: string;
  clientMetadataUrl?: string;
  consent?: boolean;
  assumePkce?: boolean;
  port?: number;
  browser: boolean;
}

async function openBrowser(link: URL): Promise<void> {
  const { default: open } = await import('open');
  const { BROWSER } = process.env;
  // The link is on the screen, so a machine without a browser loses nothing.
  const browser = await open(link.href, BROWSER ? { app: { name: BROWSER } } : {}).catch(() => undefined);
  browser?.on('error', () => {});
}

async function runLogin(name: string, options: LoginOptions, command: Command): Promise<void> {
  const { url, scope, clientId, clientMetadataUrl, consent, assumePkce, port } = options;
  const context = contextOf(command);
  const client = clientId
    ? { client_id: clientId, client_secret: context.env[SECRET_VARIABLE] || undefined }
    : undefined;
  const present = async (link: URL): Promise<void> => {
    (options.json ? process.stderr : process.stdout).write(`Log in on this page:\n\n${link.href}\n\n`);
    if (options.browser) await openBrowser(link);
  };
  const flow = { scope, client, clientMetadataUrl, consent, assumePkce, port, present };
  const result = await login(context, { ...selectorOf(name, options), url }, flow);
  show(options, result, describeLogin);
}

export function withLoginTarget(command: Command): Command {
  return withSelector(command.argument('<name>', "the server's name"))
    .option('--url <url>', "the server's address, where no file defines it")
    .addOption(jsonOption());
}

export function define(command: Command): void {
  describe(
    command,
    'log in to a remote server with OAuth',
    'login tracker',
    'login tracker --url https://mcp.example.com/mcp --no-browser',
    'login tracker --client-id my-app --port 8976',
  );
  withLoginTarget(command)
    .option('--scope <scopes>', 'more scopes to ask for, with spaces between them')
    .option('--client-id <id>', `an OAuth client that you registered; its secret comes from ${SECRET_VARIABLE}`)
    .option('--client-metadata-url <url>', 'a client ID metadata document that you host, for issuers that read them')
    .option('--consent', 'ask for the consent page, without which some issuers give no refresh token')
    .option('--assume-pkce', 'go on with an issuer that checks PKCE but does not say so')
    .option('--port <number>', 'the port that the browser comes back to (default: a free one)', positiveInteger)
    .option('--no-browser', 'only print the link')
    .option('--yes', "accept a project file's server that its client has not approved")
    .action(runLogin);
}
