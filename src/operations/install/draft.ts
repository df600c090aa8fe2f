import { isAbsolute, resolve } from 'node:path';
import { readSecrets } from '../../config/secrets.ts';
import { readMarks } from '../../config/secrets-redactor.ts';
import { isContainerEngine } from '../../core/containers.ts';
import { UsageError } from '../../core/errors.ts';
import { isLiteral } from '../../core/redaction/harmless.ts';
import { isSecretNameInEntry } from '../../core/redaction/names.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import { unknownName } from '../../core/unknown-name.ts';
import { readEntries } from '../../inventory/entries.ts';
import { templateOfPasted } from '../../inventory/placeholders.ts';
import { extractSecrets, referencedSecrets, secretNameOf, secretReference } from '../../inventory/secrets.ts';
import {
  fillTemplate,
  inputReference,
  isSameInput,
  type ServerTemplate,
  type TemplateInput,
  withoutAskedArguments,
} from '../../inventory/template.ts';
import { readTrash, trashedEntry } from '../../inventory/trash.ts';
import type { Context } from '../../servers/context.ts';
import { statOf } from '../../system/disk.ts';
import { withoutTilde } from '../../system/folders.ts';
import { unsetIn } from './source.ts';

/** What the user adds to the server as it was published. */
export interface Additions extends Pick<InventoryEntry, 'args' | 'env' | 'headers' | 'clients'> {
  /** Variables, or headers of a remote server, whose secret values are asked for. */
  keys?: readonly string[];
}

const FORMS = { number: /^-?\d+(?:\.\d+)?$/, boolean: /^(?:true|false)$/ };

/** A server on its way into the inventory: its template, and the values that it has been given so far. */
export class InstallDraft {
  private readonly values = new Map<string, string>();
  private readonly template: ServerTemplate;

  constructor(
    private readonly context: Context,
    readonly name: string,
    template: ServerTemplate,
  ) {
    this.template = structuredClone(template);
    for (const input of this.inputs) if (input.default !== undefined) this.values.set(input.name, input.default);
  }

  /** Those that the entry still refers to. */
  get inputs(): TemplateInput[] {
    const { entry, args, inputs } = this.template;
    const text = JSON.stringify([entry, args]);
    return inputs.filter(({ name }) => text.includes(inputReference(name)));
  }

  get open(): TemplateInput[] {
    return this.inputs.filter(({ name }) => !this.values.has(name));
  }

  get secretValues(): string[] {
    return this.inputs.flatMap(({ name, secret }) => (secret ? (this.values.get(name) ?? []) : [])).filter(isLiteral);
  }

  add({ args = [], env, headers, clients, keys = [] }: Additions): void {
    const { entry } = this.template;
    if (entry.url !== undefined && args.length > 0) throw new UsageError('A server at a URL takes no arguments.');
    const options = { isUnset: unsetIn(this.context), taken: this.inputs };
    const more = templateOfPasted({ args, env, headers }, options);
    if (args.length > 0) this.template.args = [...withoutAskedArguments(this.template).args, ...more.args];
    this.template.inputs.push(...more.inputs);
    for (const [name, value] of Object.entries(more.entry.env ?? {})) this.setVariable(name, value);
    if (headers) entry.headers = { ...entry.headers, ...more.entry.headers };
    if (clients) entry.clients = clients;
    for (const name of keys) this.require(name, true);
    this.fixFolder(args);
  }

  /** Clients start servers from other folders, where a relative path would mean nothing, or somebody else's file. */
  private fixFolder(ownArgs: readonly string[]): void {
    const { entry, args } = this.template;
    const { cwd } = this.context;
    const isHere = (word: string): boolean => {
      const path = word.replace(/^-[\w-]+=/, '');
      if (isAbsolute(path) || !/[./\\]/.test(path)) return false;
      // In a README, a lone dot stands for whichever project is open.
      if (path === '.') return ownArgs.includes(word);
      return statOf(resolve(cwd, path)) !== undefined;
    };
    if (entry.command === undefined || /^[$~]/.test(entry.cwd ?? '')) return;
    if (entry.cwd !== undefined) entry.cwd = isAbsolute(entry.cwd) ? entry.cwd : resolve(cwd, entry.cwd);
    else if ([entry.command, ...args.flat(), ...Object.values(entry.env ?? {})].some(isHere)) entry.cwd = cwd;
  }

  /** Makes it ask for a variable, or a remote server's header, whether or not its publisher does. */
  require(name: string, secret = isSecretNameInEntry(name)): TemplateInput {
    const known = this.inputs.find((input) => isSameInput(input.name, name));
    if (known) {
      Object.assign(known, { required: true, secret: known.secret || secret });
      this.values.delete(known.name);
      return known;
    }
    if (!/^[\w.-]+$/.test(name)) throw new UsageError('A key is given by its name alone, and never with its value.');
    const { entry } = this.template;
    const input = { name, secret, required: true };
    this.template.inputs = [...this.inputs, input];
    const scheme = /^authorization$/i.test(name) ? 'Bearer ' : '';
    if (entry.url === undefined) this.setVariable(name, inputReference(name));
    else entry.headers = { ...entry.headers, [name]: scheme + inputReference(name) };
    return input;
  }

  /** A variable's name is taken on trust, as only its start may tell what a server needs. */
  inputNamed(name: string): TemplateInput {
    const input =
      this.inputs.find((one) => one.name === name) ?? this.inputs.find((one) => isSameInput(one.name, name));
    if (input) return input;
    if (/^(?:[A-Z][A-Z\d_]*|Authorization)$/.test(name)) return this.require(name);
    throw unknownName(
      `setting of ${this.name}`,
      name,
      this.inputs.map((one) => one.name),
    );
  }

  /** A placeholder is no value, so its input stays open. */
  set(name: string, given: string): void {
    const input = this.inputNamed(name);
    const lines = input.repeated ? given.split('\n') : [given];
    if (given.trim() === '' || given === input.example) return;
    if (input.secret && templateOfPasted({ env: { [input.name]: given } }).inputs.length > 0) return;
    const value = lines.map((line) => this.checked(input, line.trim())).join('\n');
    // A key is often copied with the word that the header has already.
    const hasScheme = JSON.stringify(this.template).includes(`Bearer ${inputReference(input.name)}`);
    this.values.set(input.name, hasScheme ? value.replace(/^Bearer +/i, '') : value);
  }

  /** The stored secret that was meant for this input: it has its name, and no other server uses it. */
  storedFor({ name, secret }: TemplateInput): string | undefined {
    const own = secretNameOf(this.name, name);
    const isStored = secret && Object.hasOwn(readSecrets(this.context.stateDir), own);
    return isStored && !this.secretsInUse().includes(own) ? own : undefined;
  }

  /** With every value in its place. */
  filled(): InventoryEntry {
    return fillTemplate(this.template, this.values);
  }

  /** As the inventory will hold it, with the secrets to store. A required input that is still open shows its name. */
  saved(): { entry: InventoryEntry; secrets: Record<string, string> } {
    const { stateDir } = this.context;
    const [stored, inUse] = [readSecrets(stateDir), this.secretsInUse()];
    const secrets: Record<string, string> = {};
    const shown = new Map<string, string>();
    for (const input of this.inputs) {
      const value = this.values.get(input.name);
      if (value === undefined && !input.required) continue;
      if (!input.secret || referencedSecrets(value).length > 0) {
        shown.set(input.name, value ?? `<${input.name}>`);
        continue;
      }
      const base = secretNameOf(this.name, input.name);
      const isFree = (name: string): boolean =>
        !Object.hasOwn(secrets, name) && (!inUse.includes(name) || (value !== undefined && stored[name] === value));
      let name = base;
      for (let number = 2; !isFree(name); number++) name = `${base}_${number}`;
      if (value !== undefined && stored[name] !== value) secrets[name] = value;
      shown.set(input.name, secretReference(name));
    }
    const entry = fillTemplate(this.template, shown);
    const others = extractSecrets(this.name, entry, { ...stored, ...secrets }, readMarks(stateDir));
    return { entry: others.entry, secrets: { ...secrets, ...others.secrets } };
  }

  private secretsInUse(): string[] {
    const { stateDir } = this.context;
    return referencedSecrets([...readEntries(stateDir).values(), ...readTrash(stateDir).map(trashedEntry)]);
  }

  /** A container gets only the variables that its options name. */
  private setVariable(name: string, value: string): void {
    const { entry, args } = this.template;
    entry.env = { ...entry.env, [name]: value };
    const run = isContainerEngine(entry.command ?? '') && args.find((words) => words.includes('run'));
    if (run && !args.flat().includes(name)) run.splice(run.indexOf('run') + 1, 0, '-e', name);
  }

  private checked({ name, format, choices }: TemplateInput, value: string): string {
    if (choices && !choices.includes(value)) throw new UsageError(`${name} is one of ${choices.join(', ')}.`);
    // Clients start servers from other folders than this one.
    if (format === 'filepath') return resolve(this.context.cwd, withoutTilde(value, this.context.userHome));
    if (format && !FORMS[format].test(value))
      throw new UsageError(`${name} is ${format === 'number' ? 'a number' : 'true or false'}.`);
    return value;
  }
}
