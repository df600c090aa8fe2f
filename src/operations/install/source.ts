// What `install` was given, as a template. This reads metadata, and downloads and runs nothing.
import { statSync } from 'node:fs';
import { addedByLink } from '../../../plugins/add-commands.ts';
import { loadClients } from '../../clients/descriptors.ts';
import { readSecrets } from '../../config/secrets.ts';
import { variableIn } from '../../core/environment.ts';
import { UsageError, UserError } from '../../core/errors.ts';
import { listAt, stringAt } from '../../core/json.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import { withoutBom } from '../../core/text.ts';
import { unknownName } from '../../core/unknown-name.ts';
import type { Metadata } from '../../inspect/lookup/metadata.ts';
import { offersOf, type PackageKind } from '../../inspect/lookup/server-json.ts';
import { packageIn } from '../../inspect/run/npm.ts';
import { parseTarget } from '../../inspect/target.ts';
import { pastedOptions } from '../../inventory/imported-options.ts';
import { type PlaceholderOptions, templateOfPasted } from '../../inventory/placeholders.ts';
import { shortName, suggestedName } from '../../inventory/suggested-name.ts';
import type { ServerTemplate } from '../../inventory/template.ts';
import type { PackageTarget } from '../../packages/spec.ts';
import type { Context } from '../../servers/context.ts';
import { convert, isOurOwn, pastedFields, refuseRounded } from '../../sync/import/candidates.ts';
import { firstDocumentIn, readPasted } from '../../sync/import/pasted.ts';
import { lookUpPackages } from '../packages/discover-packages.ts';
import { checkedOffer, chooseOffer, fetchRegistered, namesRegistered } from '../packages/registered.ts';
import { withPastedLineSplit } from '../whole-line.ts';

export interface SourceRequest {
  /** A name in the registry, an npm name, `uvx:NAME`, a URL, a server.json, or a snippet from a README. */
  source: string;
  version?: string;
  /** Which of a registry entry's ways to take. */
  via?: PackageKind;
  /** What the server is called. Of a snippet with several servers, it chooses one. */
  name?: string;
}

export interface FoundServer {
  /** A suggestion. */
  name: string;
  template: ServerTemplate;
  metadata?: Metadata;
}

/** It may have spaces, as a command does. */
const ONE_PATH = /^(?:\.{1,2}[\\/]|\/(?![/*])|[A-Za-z]:\\).*$/;

export const unsetIn =
  ({ env, stateDir }: Context): PlaceholderOptions['isUnset'] =>
  (kind, name) =>
    kind === 'env' ? variableIn(env, name) === undefined : !Object.hasOwn(readSecrets(stateDir), name);

function fromSnippet(context: Context, { source, name }: SourceRequest): FoundServer {
  const { entries, inputs } = readPasted(source, loadClients(context).clients);
  const names = entries.map((entry) => entry.name);
  if (name === undefined && names.length > 1)
    throw new UsageError(`That holds ${names.length} servers. Choose one by its name: ${names.join(', ')}.`);
  const chosen = names.length === 1 ? entries[0] : entries.find((one) => one.name === name);
  if (!chosen) throw unknownName('server in the snippet', name ?? '', names);
  const entry = withPastedLineSplit(context, chosen);
  if (isOurOwn(entry)) throw new UserError(`"${entry.name}" runs mcp-manager.`);
  if (entry.envFile !== null)
    throw new UserError(`"${entry.name}" has an envFile, which only some clients read. Put its variables in "env".`);
  const [rounded] = refuseRounded([entry]).refused;
  if (rounded) throw new UserError(rounded.message);
  const fields = { ...pastedFields(convert(context, entry, null).definition), ...pastedOptions(entry) };
  const options = { declared: inputs, isUnset: unsetIn(context), asksForBlankKeys: true };
  return { name: entry.name, template: templateOfPasted(fields, options) };
}

function entryOf(target: PackageTarget): InventoryEntry {
  const { kind, spec, local } = target;
  const found = local ? statSync(spec, { throwIfNoEntry: false }) : undefined;
  if (local && !found) throw new UserError(`There is no file or folder ${spec}.`);
  if (kind === 'uvx') return { command: 'uvx', args: [spec] };
  if (found?.isDirectory()) {
    // npx would run the folder's build scripts at each start.
    const { command, args } = packageIn(spec, target);
    return { command, args };
  }
  return { command: 'npx', args: ['-y', local ? `file:${spec}` : spec] };
}

/** An npm package may name its entry in the registry, which counts only if that names the package too. */
async function declaredBy(
  context: Context,
  { name, spec }: PackageTarget,
  mcpName: string,
): Promise<ServerTemplate | undefined> {
  try {
    const { server } = await fetchRegistered(context, mcpName);
    const offer = offersOf(server, spec).find(({ kind, identifier }) => kind === 'npm' && identifier === name);
    return offer && checkedOffer(offer).template;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    context.progress(`Going on without the registry's entry. ${error.message}`);
    return undefined;
  }
}

async function fromPackage(context: Context, text: string, version: string | undefined): Promise<FoundServer> {
  const named = parseTarget(text, [], context);
  if (version !== undefined && (named.local || named.spec.slice(named.name.length).match(/[@=<>~]/)))
    throw new UsageError(`${text} says already which version it is.`);
  const target = version === undefined ? named : parseTarget(`${text}@${version}`, [], context);
  const { args = [], ...entry } = entryOf(target);
  // A private package has no metadata for us, and npx may still have its login.
  const isOnNpm = target.kind === 'npm' && !target.local;
  const [metadata] = isOnNpm ? (await lookUpPackages(context, [`npm:${target.spec}`])).packages : [];
  if (metadata?.commands?.length === 0)
    throw new UserError(`${target.name} has no command, so it is no server by itself.`);
  const declared = metadata?.mcpName ? await declaredBy(context, target, metadata.mcpName) : undefined;
  const name = target.local
    ? shortName(target.spec.replace(/-\d+\.\d[^\\/]*$/, ''))
    : suggestedName({ ...entry, args });
  return { name, template: declared ?? { entry, args: [args], inputs: [] }, metadata };
}

export async function findServer(context: Context, request: SourceRequest): Promise<FoundServer> {
  const { version, via } = request;
  const text = withoutBom(request.source).trim();
  if (text === '') throw new UsageError('Give a name from the registry, a package, a URL or a snippet.');
  if (namesRegistered(context, text)) {
    const { server, metadata } = await fetchRegistered(context, text, version);
    const name = shortName(metadata.name.replace(/^[^/]*\./, ''));
    return { name, template: chooseOffer(context, server, via).template, metadata };
  }
  const described = firstDocumentIn(text);
  if (listAt(described, 'packages').length + listAt(described, 'remotes').length > 0) {
    const name = shortName(stringAt(described, 'name')?.replace(/^[^/]*\./, '') ?? '');
    return { name, template: chooseOffer(context, described, via).template };
  }
  if (via !== undefined) throw new UsageError('Only a name from the registry has several ways to choose from.');
  const isAddress = /^https?:\S+$/i.test(text);
  const isSnippet = (/^[{`"]|\s/.test(text) && !ONE_PATH.test(text)) || addedByLink(text) !== undefined;
  if (!isAddress && !isSnippet) return fromPackage(context, text, version);
  if (version !== undefined) throw new UsageError('Only a package or a name from the registry takes a version.');
  // This refuses a repository's address.
  if (!isSnippet) parseTarget(text, [], context);
  return fromSnippet(context, { ...request, source: text });
}
