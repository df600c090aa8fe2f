import { delimiter, resolve } from 'node:path';
import type { ClientDescriptor } from '../../plugins/descriptor.ts';
import { builtinValue } from '../../plugins/entries/portable.ts';
import { passesVariable } from '../../plugins/environment.ts';
import { type Part, splitVariables } from '../../plugins/variables.ts';
import type { ConfiguredServer, VariableField } from '../core/client-entries.ts';
import { variableIn, withVariables } from '../core/environment.ts';
import { UserError } from '../core/errors.ts';
import { mapValues, stringAt } from '../core/json.ts';
import { LaunchError } from '../core/launch-error.ts';
import type { Machine } from '../core/machine.ts';
import type { Environment } from '../core/servers.ts';
import { readConfigText } from '../system/text-file.ts';
import { loadClients } from './descriptors.ts';
import { parseDotenv } from './dotenv.ts';

const PLACEHOLDER = /\$\{([^{}]{1,200})\}/g;

/** One server's values as its client would fill them in. */
export class Expansion {
  readonly client: ClientDescriptor;
  readonly project: string;
  /** What the client adds to its own environment for this server. */
  private readonly added: Record<string, string>;
  /** The client's own environment, as near as we know it. */
  private readonly inClient: Environment;

  constructor(
    private readonly machine: Machine,
    private readonly server: ConfiguredServer,
    client = loadClients(machine).clients.find(({ id }) => id === server.client),
  ) {
    if (!client) throw new UserError(`No descriptor is known for the client "${server.client}".`);
    this.client = client;
    this.project = server.project ?? machine.cwd;
    this.inClient = { ...machine.env, ...server.clientEnv };
    const { projectVariable } = client.environment;
    this.added = {
      ...(projectVariable && { [projectVariable]: this.project }),
      ...server.plugin?.env,
    };
  }

  variable(name: string): string | undefined {
    return this.placeholder(name)?.join(',') ?? stringAt(this.added, name) ?? variableIn(this.inClient, name);
  }

  text(text: string, field: VariableField): string {
    const { plugin, variables } = this.server;
    if (plugin?.ownNode && field === 'command' && text === 'node') return process.execPath;
    const filled = text.replace(PLACEHOLDER, (whole, name: string) => this.placeholder(name)?.join(',') ?? whole);
    return splitVariables(filled, variables, field)
      .map((part) => this.part(part))
      .join('');
  }

  /** An argument that is one placeholder becomes each of its values. */
  args(): string[] {
    return this.server.args.flatMap((arg) => {
      const [match] = arg.matchAll(PLACEHOLDER);
      return (match?.[0] === arg && this.placeholder(match[1] ?? '')) || this.text(arg, 'args');
    });
  }

  environment(): Environment {
    const { server, machine, client } = this;
    const inherited = Object.entries({ ...this.inClient, ...server.projectEnv }).filter(
      ([name]) => passesVariable(client, name, machine.platform) || server.forwardedEnv.includes(name),
    );
    const own = mapValues(server.env, (value) => this.text(value, 'env'));
    const path = variableIn(machine.env, 'PATH');
    if (client.environment.appendsPath && own.PATH && path) own.PATH = path + delimiter + own.PATH;
    const fromFile = server.envFile === null ? {} : parseDotenv(this.file(this.text(server.envFile, 'cwd')));
    const all = withVariables(Object.fromEntries(inherited), { ...this.added, ...fromFile, ...own });
    return Object.fromEntries(Object.entries(all).filter(([name]) => !server.removedEnv.includes(name)));
  }

  directory(): string {
    const { cwd, plugin } = this.server;
    const base = this.client.environment.directory === 'root' ? resolve('/') : this.project;
    return cwd === null ? base : resolve(plugin?.cwdInRoot ? plugin.root : base, this.text(cwd, 'cwd'));
  }

  private placeholder(name: string): string[] | undefined {
    const { placeholders = {} } = this.server.plugin ?? {};
    const values = Object.hasOwn(placeholders, name) ? placeholders[name] : undefined;
    if (values === null) throw this.onlyInClient(`\${${name}}`);
    return values;
  }

  private onlyInClient(text: string): UserError {
    return new UserError(`${this.server.name} uses ${text}, which only ${this.client.name} can fill in.`);
  }

  private file(path: string): string {
    const file = resolve(
      this.project,
      path.replace(/^~(?=[\\/])/, () => this.machine.userHome),
    );
    const text = readConfigText(file);
    if (text !== undefined) return text.trim();
    const fault = { cause: 'bad-path', fix: "Create it, or correct the path in the server's config." } as const;
    throw new LaunchError(`${this.server.name} needs the file ${file}, which does not exist.`, fault);
  }

  private part(part: Part): string {
    switch (part.kind) {
      case 'literal':
        return part.text;
      case 'builtin':
        return builtinValue(part, { userHome: this.machine.userHome, project: this.project }) ?? part.text;
      case 'file':
        return this.file(part.path);
      case 'env': {
        const value = this.variable(part.name);
        if (part.fallback !== undefined)
          return (this.server.variables.empty === 'kept' ? value : value || undefined) ?? part.fallback;
        return value ?? (this.server.variables.unset === 'kept' ? part.text : '');
      }
      case 'opaque':
        throw this.onlyInClient(part.text);
    }
  }
}
