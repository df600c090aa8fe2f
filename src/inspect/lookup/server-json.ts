// The registry's server.json, read as the ways in which a server can be started.
import { isObject, listAt, stringAt, valueAt } from '../../core/json.ts';
import { isSecretNameInEntry } from '../../core/redaction/names.ts';
import { isSample } from '../../inventory/placeholders.ts';
import { freeInputName, inputReference, type ServerTemplate, type TemplateInput } from '../../inventory/template.ts';
import { specOfCommand } from '../../packages/runners.ts';

export const PACKAGE_KINDS = ['npm', 'pypi', 'oci', 'nuget', 'remote'] as const;
export type PackageKind = (typeof PACKAGE_KINDS)[number];

export interface ServerOffer {
  kind: PackageKind;
  /** The package's name, or the URL. */
  identifier: string;
  template: ServerTemplate;
}

/** The first program is the usual one. `runtimeHint` chooses only among these, as it could name any command. */
const RUNTIMES = [
  { kind: 'npm', programs: ['npx', 'bunx'], options: ['-y'], versionSign: '@' },
  { kind: 'pypi', programs: ['uvx'], options: [], versionSign: '@' },
  { kind: 'oci', programs: ['docker', 'podman'], options: ['run', '-i', '--rm'], versionSign: ':' },
  { kind: 'nuget', programs: ['dnx'], options: ['--yes'], versionSign: '@' },
] as const;
const FORMATS = ['number', 'boolean', 'filepath'] as const;
const SAYS_OF_A_VALUE = ['value', 'default', 'format', 'choices', 'valueHint', 'placeholder', 'isSecret', 'variables'];

/** A reversed domain and a name, as in `io.github.someone/notes`. */
export const isRegistryName = (text: string): boolean => /^[a-z\d-]+(?:\.[a-z\d-]+)+\/\w[\w.-]*$/i.test(text);

const isSet = (described: unknown, flag: string): boolean => valueAt(described, flag) === true;

/** Publishers write numbers and switches without quotes, too. */
function textAt(described: unknown, field: string): string | undefined {
  const value = valueAt(described, field);
  return ['string', 'number', 'boolean'].includes(typeof value) && value !== '' ? String(value) : undefined;
}

/** Turns the schema's `Input`s into text with references, and gathers what they ask for. */
class InputReader {
  readonly inputs: TemplateInput[] = [];

  value(described: unknown, label: string): string {
    const fixed = textAt(described, 'value');
    if (fixed === undefined || (!fixed.includes('{') && isSample(fixed, label))) return this.ask(described, label);
    return this.withVariables(fixed, described);
  }

  withVariables(text: string, holder: unknown): string {
    return text.replace(/\$?\{([\w.-]+)\}/g, (whole, name: string) => {
      const variable = valueAt(holder, 'variables', name);
      // Many entries say `Bearer {key}` of a secret, and declare no variable.
      if (!isObject(variable) && !isSet(holder, 'isSecret') && !isSecretNameInEntry(name)) return whole;
      const known = this.inputs.find((input) => input.name === name);
      const inherited = ['isRequired', 'isSecret', 'isRepeated'].filter((flag) => isSet(holder, flag));
      const described = { description: stringAt(holder, 'description'), ...(isObject(variable) && variable) };
      const flags = Object.fromEntries(inherited.map((flag) => [flag, true]));
      return textAt(variable, 'value') ?? (known ? inputReference(name) : this.ask({ ...described, ...flags }, name));
    });
  }

  pairs(list: readonly unknown[]): Record<string, string> {
    return Object.fromEntries(
      list.flatMap((pair) => {
        const name = stringAt(pair, 'name');
        return name ? [[name, this.value(pair, name)]] : [];
      }),
    );
  }

  argument(described: unknown, isForRuntime: boolean): string[] {
    const name = stringAt(described, 'type') === 'positional' ? undefined : stringAt(described, 'name');
    const label = name ?? stringAt(described, 'valueHint') ?? stringAt(described, 'name') ?? 'argument';
    if (name === undefined) return [this.value(described, label)];
    const flag = name.startsWith('-') ? name : `--${name}`;
    const isAskedFor = !isForRuntime && (isSet(described, 'isRequired') || stringAt(described, 'description'));
    if (!isAskedFor && !SAYS_OF_A_VALUE.some((field) => valueAt(described, field))) return [flag];
    return [flag, this.value(described, flag)];
  }

  private ask(described: unknown, label: string): string {
    const [fallback, format] = [textAt(described, 'default'), stringAt(described, 'format')];
    const isUsable = fallback !== undefined && !isSample(fallback, label);
    const required = isSet(described, 'isRequired');
    // To many servers, the mere presence of a switch turns it on.
    const isOff = !required && format === 'boolean' && fallback === 'false';
    const choices = listAt(described, 'choices').map(String);
    const name = freeInputName(label, this.inputs);
    this.inputs.push({
      name,
      secret:
        isSet(described, 'isSecret') ||
        (choices.length === 0 && !isUsable && !format?.match(/boolean|number|filepath/) && isSecretNameInEntry(label)),
      required,
      description: stringAt(described, 'description'),
      example: stringAt(described, 'placeholder') ?? (isUsable ? undefined : fallback),
      default: isUsable && !isOff ? fallback : undefined,
      choices: choices.length > 0 ? choices : undefined,
      format: FORMATS.find((known) => known === format),
      repeated: isSet(described, 'isRepeated'),
    });
    return inputReference(name);
  }
}

/** The runner's options that make it take a package from this registry, and no namesake from the user's usual one. */
function registryOptions(kind: PackageKind, identifier: string, base: string): string[] {
  // For a scoped name, npm's setting for the scope outranks `--registry`.
  const scope = /^@[^/]+/.exec(identifier)?.[0];
  if (kind === 'npm') return [`--${scope ? `${scope}:` : ''}registry=${base}/`];
  if (kind === 'pypi') return ['--default-index', /\/\+?simple$/.test(base) ? base : `${base}/simple`];
  return kind === 'nuget' ? ['--source', base.endsWith('.json') ? base : `${base}/v3/index.json`] : [];
}

/** An image's name may have its host already. */
function imageAt(base: string, image: string): string {
  return /^(?:[^/]*[.:][^/]*|localhost)\//.test(image) ? image : `${base.replace(/^https?:\/\//, '')}/${image}`;
}

/** A package that serves HTTP needs someone to start it and a port to reach it on, so only stdio is offered. */
function packageOffer(published: unknown, ownSpec?: string): ServerOffer[] {
  const runtime = RUNTIMES.find(({ kind }) => kind === stringAt(published, 'registryType'));
  const identifier = stringAt(published, 'identifier') ?? '';
  const isStdio = (stringAt(published, 'transport', 'type') ?? 'stdio') === 'stdio';
  if (!runtime || !isStdio || !/^[@\w]\S*$/.test(identifier)) return [];
  const { kind, programs, options, versionSign } = runtime;
  const command = programs.find((program) => program === stringAt(published, 'runtimeHint')) ?? programs[0];
  const version = kind === 'oci' && /[:@][^/]*$/.test(identifier) ? undefined : stringAt(published, 'version');
  const base = ownSpec === undefined ? stringAt(published, 'registryBaseUrl')?.replace(/\/+$/, '') : undefined;
  if (base && !/^https?:\/\/\S+$/.test(base)) return [];
  const name = base && kind === 'oci' ? imageAt(base, identifier) : identifier;
  const spec = ownSpec ?? (version ? name + versionSign + version : name);
  const fromRegistry = base ? registryOptions(kind, identifier, base) : [];
  if (command === 'bunx' && fromRegistry.length > 0) return packageOffer({ ...Object(published), runtimeHint: 'npx' });

  const reader = new InputReader();
  const env = reader.pairs(listAt(published, 'environmentVariables'));
  const forRuntime = listAt(published, 'runtimeArguments')
    .map((argument) => reader.argument(argument, true))
    .filter((words) => !options.some((option) => words.join(' ') === option));
  const forPackage = listAt(published, 'packageArguments').map((argument) => reader.argument(argument, false));
  const words = forRuntime.flat();
  // A container gets only the variables that its options name.
  const passed = kind === 'oci' ? Object.keys(env).filter((name) => !words.includes(name)) : [];
  const isNamed =
    kind === 'oci'
      ? words.includes(spec) || words.includes(identifier)
      : specOfCommand([command, ...words]) !== undefined;
  const args = [
    [...options, ...fromRegistry, ...passed.flatMap((name) => ['-e', name])],
    ...forRuntime.map((group) => group.map((word) => (word === identifier && isNamed ? spec : word))),
    isNamed ? [] : [spec],
    kind === 'nuget' && forPackage.length > 0 ? ['--'] : [],
    ...forPackage,
  ];
  return [{ kind, identifier, template: { entry: { command, env }, args, inputs: reader.inputs } }];
}

function remoteOffer(remote: unknown): ServerOffer[] {
  const identifier = stringAt(remote, 'url') ?? '';
  if (!/^(?:https?:\/\/|\{)/.test(identifier)) return [];
  const reader = new InputReader();
  // An address cannot do without a part.
  const url = reader.withVariables(identifier, { variables: valueAt(remote, 'variables'), isRequired: true });
  const headers = reader.pairs(listAt(remote, 'headers'));
  const transport = stringAt(remote, 'type') === 'sse' ? 'sse' : 'http';
  return [
    { kind: 'remote', identifier, template: { entry: { url, transport, headers }, args: [], inputs: reader.inputs } },
  ];
}

/** Its packages, and then its addresses with the older transport last. `ownSpec` replaces a package's name and version. */
export function offersOf(server: unknown, ownSpec?: string): ServerOffer[] {
  const isSse = (remote: unknown): number => Number(stringAt(remote, 'type') === 'sse');
  const remotes = listAt(server, 'remotes').toSorted((a, b) => isSse(a) - isSse(b));
  const packages = listAt(server, 'packages');
  return [...packages.flatMap((published) => packageOffer(published, ownSpec)), ...remotes.flatMap(remoteOffer)];
}
