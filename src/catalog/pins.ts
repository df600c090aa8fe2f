import { shortHash } from '../core/hash.ts';
import { isObject } from '../core/json.ts';
import type { ServerIdentity, ToolDefinition } from '../core/servers.ts';

export interface PinnedTool {
  /** Of the definition as the server sent it. */
  hash: string;
  /** Redacted. */
  definition: ToolDefinition;
}

export interface ToolListing {
  tools: PinnedTool[];
  /** `name@version`, where the server is a package whose version we can tell. */
  package: string | null;
  /** The names of the client's capabilities, with spaces between, since a server may offer each kind of client other tools. */
  view: string;
}

/** A version that the user switched to or from, having seen its tools. */
export interface ChosenVersion {
  /** `name@version`. */
  package: string;
  hashes: string[];
}

/** What is remembered of one server's tools: the latest listing, and what the user has accepted. */
export interface ToolRecord {
  name: string;
  /** The latest last. */
  seenBy: Omit<ServerIdentity, 'name'>[];
  /** ISO 8601, to within a day. */
  seenAt: string;
  latest: ToolListing;
  /** Every tool ever accepted, so that a server whose list grows and shrinks in use is reported only once. */
  pinned: PinnedTool[];
  pinnedPackage: string | null;
  /** The accepted names, by view. */
  pinnedNames: Record<string, string[]>;
  /** The pins move to one of these when it is seen to run. */
  chosen?: ChosenVersion[];
  /** A hash of the entry's variables or headers. Absent where an earlier release wrote the record, for any of them. */
  settings?: string;
}

export interface ToolChanges {
  added: ToolDefinition[];
  changed: { before: ToolDefinition; after: ToolDefinition }[];
  removed: string[];
  package: { before: string; after: string } | null;
}

const byName = (tools: readonly PinnedTool[]): Map<string, PinnedTool> =>
  new Map(tools.map((tool) => [tool.definition.name, tool]));

/** A definition with its keys in order, as some servers shuffle them at each start. */
function withSortedKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withSortedKeys);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.keys(value)
      .sort()
      .map((key) => [key, withSortedKeys(value[key])]),
  );
}

export function definitionHash(tool: ToolDefinition): string {
  return shortHash(withSortedKeys(tool));
}

/** The record with its latest listing accepted. */
export function accepted(record: ToolRecord): ToolRecord {
  const { tools, view } = record.latest;
  return {
    ...record,
    pinned: [...byName([...record.pinned, ...tools]).values()],
    pinnedPackage: record.latest.package ?? record.pinnedPackage,
    pinnedNames: { ...record.pinnedNames, [view]: [...byName(tools).keys()] },
  };
}

export function seenByOthers({ seenBy }: ToolRecord, who: ServerIdentity): ToolRecord['seenBy'] {
  return seenBy.filter(({ client, project }) => client !== who.client || project !== who.project);
}

/** The chosen version that a listing is of. Where the package's version is unknown, its tools must tell. */
function choiceOf({ chosen = [], pinnedPackage }: ToolRecord, listing: ToolListing): ChosenVersion | undefined {
  const listed = new Set(listing.tools.map(({ hash }) => hash));
  const fitting = chosen.filter(
    ({ package: chosenPackage, hashes }) =>
      (listing.package === null ? hashes.length > 0 : listing.package === chosenPackage) &&
      hashes.every((hash) => listed.has(hash)),
  );
  const [best] = fitting.sort((a, b) => b.hashes.length - a.hashes.length);
  return best?.package === pinnedPackage ? undefined : best;
}

/** This kind of client may be offered more than the trial was. Enforced pins take only what the user was shown. */
function withChoice(record: ToolRecord, choice: ChosenVersion, isEnforced: boolean): ToolRecord {
  const { tools, view } = record.latest;
  const shown = tools.filter(({ hash }) => choice.hashes.includes(hash));
  const pinned = isEnforced ? [...byName([...record.pinned, ...shown]).values()] : tools;
  return { ...record, pinned, pinnedPackage: choice.package, pinnedNames: { [view]: [...byName(tools).keys()] } };
}

/** The record after a listing. What is seen for the first time is pinned; nothing that was pinned changes. */
export function withListing(
  earlier: ToolRecord | undefined,
  listing: ToolListing,
  who: ServerIdentity,
  isEnforced = false,
): ToolRecord {
  const { name, client, project } = who;
  const others = earlier ? seenByOthers(earlier, who) : [];
  const seenBy = [...others.slice(-99), { client, project }];
  const seen = { name, seenBy, seenAt: new Date().toISOString(), latest: listing };
  if (!earlier) return accepted({ ...seen, pinned: [], pinnedPackage: null, pinnedNames: {} });

  const record = { ...earlier, ...seen, pinnedPackage: earlier.pinnedPackage ?? listing.package };
  const choice = choiceOf(earlier, listing);
  if (choice) return withChoice(record, choice, isEnforced);
  if (Object.hasOwn(earlier.pinnedNames, listing.view)) return record;
  // A client with a capability that none had before may be offered tools of its own, which is no cause for a warning.
  // A server could wait for such a client, though, so enforced pins make no exception.
  const familiar = new Set(['', ...Object.keys(earlier.pinnedNames).flatMap((view) => view.split(' '))]);
  const isNewKind = !isEnforced && listing.view.split(' ').some((capability) => !familiar.has(capability));
  const known = byName([...earlier.pinned, ...earlier.latest.tools]);
  const itsOwn = listing.tools.filter(({ definition }) => isNewKind && !known.has(definition.name));
  const pinnedNames = { ...earlier.pinnedNames, [listing.view]: [...byName(listing.tools).keys()] };
  return { ...record, pinned: [...earlier.pinned, ...itsOwn], pinnedNames };
}

/** How the latest listing differs from what is pinned, if it does. */
export function changesOf({ latest, pinned, pinnedNames, pinnedPackage }: ToolRecord): ToolChanges | undefined {
  const [before, now] = [byName(pinned), byName(latest.tools)];
  const changes: ToolChanges = {
    added: latest.tools.filter(({ definition }) => !before.has(definition.name)).map(({ definition }) => definition),
    changed: latest.tools.flatMap(({ hash, definition }) => {
      const old = before.get(definition.name);
      return old && old.hash !== hash ? { before: old.definition, after: definition } : [];
    }),
    removed: (pinnedNames[latest.view] ?? []).filter((name) => !now.has(name)),
    package:
      pinnedPackage && latest.package && pinnedPackage !== latest.package
        ? { before: pinnedPackage, after: latest.package }
        : null,
  };
  return changes.package || changes.added.length + changes.changed.length + changes.removed.length > 0
    ? changes
    : undefined;
}
