import { passesVariable } from '../../../plugins/environment.ts';
import { type Part, splitVariables } from '../../../plugins/variables.ts';
import type { ConfiguredServer, VariableField } from '../../core/client-entries.ts';
import { UserError } from '../../core/errors.ts';
import { stringAt } from '../../core/json.ts';
import type { Environment } from '../../core/servers.ts';
import { Expansion } from '../expansion.ts';
import type { StartedRelay } from './types.ts';

/** What a relay can tell of its client's variables and folders, supposing that `origin` is the entry that started it. */
export class ClientView {
  readonly env: Environment;
  /** The entry's own values have replaced the client's, except where they pass those on unchanged. */
  private readonly replaced: Set<string>;

  constructor(
    readonly relay: StartedRelay,
    readonly origin: ConfiguredServer,
  ) {
    const passesOn = ([name, text]: [string, string]): boolean => {
      const [part, ...rest] = splitVariables(text, origin.variables, 'env');
      return rest.length === 0 && part?.kind === 'env' && part.name === name;
    };
    const own = Object.entries(origin.env).filter((variable) => !passesOn(variable));
    this.replaced = new Set([...own.map(([name]) => name), ...origin.removedEnv]);
    const inherited = Object.entries(relay.start.env).filter(([name]) => !this.replaced.has(name));
    this.env = { ...relay.parentEnv, ...Object.fromEntries(inherited) };
  }

  expansion(entry: ConfiguredServer): Expansion {
    return new Expansion({ ...this.relay.machine, env: this.env }, entry);
  }

  /** A relay that its entry moved to another folder does not know which project the client has open. */
  get knowsProject(): boolean {
    return this.origin.project !== null || this.origin.cwd === null;
  }

  /** Whether we have the client's value of a variable, or are sure that it has none. */
  knowsVariable(name: string): boolean {
    if (stringAt(this.env, name) !== undefined) return true;
    const { client } = this.expansion(this.origin);
    const wouldSeeIt = client.environment.inherits !== 'unknown' && passesVariable(client, name, process.platform);
    return !this.replaced.has(name) && (wouldSeeIt || this.origin.forwardedEnv.includes(name));
  }

  knows(part: Part): boolean {
    if (part.kind === 'env') return this.knowsVariable(part.name);
    if (part.kind === 'builtin') return this.knowsProject || !part.name.startsWith('workspace');
    return part.kind !== 'opaque';
  }

  /** A value as the client would fill it in. Throws a UserError where only the client can. */
  fill(entry: ConfiguredServer, text: string, field: VariableField): string {
    const unknown = splitVariables(text, entry.variables, field).find((part) => !this.knows(part));
    if (unknown) throw new UserError(`Only the client can fill in ${unknown.text}.`);
    return this.expansion(entry).text(text, field);
  }
}
