import type { Command } from 'commander';
import type { LoginResult, LogoutResult } from '../../operations/login/login.ts';
import {
  type CommonOptions,
  contextOf,
  jsonOption,
  positiveInteger,
  selectorOf,
  show,
  withExamples,
  withSelector,
} from '../front.ts';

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

function describeLogin({ name, scope, renewable, directClient }: LoginResult): string {
  const lines = [`Logged in to ${name}${scope ? ` (scope: ${scope})` : ''}. Running connections use it from now on.`];
  if (!renewable) {
    lines.push(
      'The server gave no refresh token, so log in again when this one expires. Some give one only with --consent.',
    );
  }
  if (directClient) {
    lines.push(`${directClient} connects to it directly, with a login of its own, until you adopt ${name}.`);
  }
  return lines.join('\n');
}

function describeLogout({ name, wasLoggedIn, revoked }: LogoutResult): string {
  if (!wasLoggedIn) return `There is no login for ${name}.`;
  const rest = revoked ? ' and revoked' : '; the server did not confirm that they are revoked';
  return `Logged out of ${name}. Its tokens are deleted${rest}.`;
}

async function runLogin(name: string, options: LoginOptions, command: Command): Promise<void> {
  const { login } = await import('../../operations/login/login.ts');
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

async function runLogout(name: string, options: LoginOptions, command: Command): Promise<void> {
  const { logout } = await import('../../operations/login/login.ts');
  show(options, await logout(contextOf(command), { ...selectorOf(name, options), url: options.url }), describeLogout);
}

function serverCommand(program: Command, name: string, description: string): Command {
  return withSelector(program.command(name).description(description).argument('<name>', "the server's name"))
    .option('--url <url>', "the server's address, where no file defines it")
    .addOption(jsonOption());
}

export function addRemoteCommands(program: Command): void {
  withExamples(
    serverCommand(program, 'login', 'log in to a remote server with OAuth')
      .option('--scope <scopes>', 'more scopes to ask for, with spaces between them')
      .option('--client-id <id>', `an OAuth client that you registered; its secret comes from ${SECRET_VARIABLE}`)
      .option('--client-metadata-url <url>', 'a client ID metadata document that you host, for issuers that read them')
      .option('--consent', 'ask for the consent page, without which some issuers give no refresh token')
      .option('--assume-pkce', 'go on with an issuer that checks PKCE but does not say so')
      .option('--port <number>', 'the port that the browser comes back to (default: a free one)', positiveInteger)
      .option('--no-browser', 'only print the link')
      .option('--yes', "accept a project file's server that its client has not approved")
      .action(runLogin),
    'login tracker',
    'login tracker --url https://mcp.example.com/mcp --no-browser',
    'login tracker --client-id my-app --port 8976',
  );
  withExamples(
    serverCommand(program, 'logout', "delete a remote server's login, and revoke it").action(runLogout),
    'logout tracker',
  );
}
