import { login } from '../../operations/login/login.ts';
import { openInBrowser } from '../../system/browser.ts';
import { loginText } from '../../views/login.ts';
import type { CliCommand } from '../command.ts';
import { positiveInteger } from '../options.ts';

const SECRET_VARIABLE = 'MCP_MANAGER_CLIENT_SECRET';

interface LoginOptions {
  url?: string;
  scope?: string;
  clientId?: string;
  clientMetadataUrl?: string;
  consent?: boolean;
  assumePkce?: boolean;
  port?: number;
  browser: boolean;
}

async function runLogin(name: string, options: LoginOptions, command: CliCommand): Promise<void> {
  const { url, scope, clientId, clientMetadataUrl, consent, assumePkce, port } = options;
  const context = command.context();
  const client = clientId
    ? { client_id: clientId, client_secret: context.env[SECRET_VARIABLE] || undefined }
    : undefined;
  const present = async (link: URL): Promise<void> => {
    (command.wantsJson ? process.stderr : process.stdout).write(`Log in on this page:\n\n${link.href}\n\n`);
    if (options.browser) await openInBrowser(link, context.env.BROWSER);
  };
  const flow = { scope, client, clientMetadataUrl, consent, assumePkce, port, present };
  const result = await login(context, { name, ...command.scope(), url }, flow);
  command.show(result, loginText);
}

export function withLoginTarget(command: CliCommand): CliCommand {
  return command
    .argument('<name>', "the server's name")
    .scopeOptions()
    .option('--url <url>', "the server's address, where no file defines it")
    .jsonOption();
}

export function define(command: CliCommand): void {
  withLoginTarget(command)
    .description('log in to a remote server with OAuth')
    .examples(
      'login tracker',
      'login tracker --url https://mcp.example.com/mcp --no-browser',
      'login tracker --client-id my-app --port 8976',
    )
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
