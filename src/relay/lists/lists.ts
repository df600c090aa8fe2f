import type { CancelTimer, Clock } from '../../core/clock.ts';
import { stringAt, valueAt } from '../../core/json.ts';
import type { ToolDefinition } from '../../core/servers.ts';
import { isTool } from '../../core/servers.ts';
import { emptyList } from '../../protocol/fallback-results.ts';
import { METHOD_NOT_FOUND, type Message } from '../../protocol/message.ts';
import { LIST_KINDS, type ListCapability, type ListKind, TOOLS_LIST } from '../../protocol/methods.ts';
import { Pager } from '../../protocol/paging.ts';
import type { AnswerCache, ToolPolicy } from '../ports.ts';
import type { Session } from '../session.ts';
import { ChangedTools, type SavedChanges } from './changed-tools.ts';
import { haveSameItems, itemsOf, type ListPage, pageOf, wholeList, withoutItems } from './listing.ts';

const RELIST_AFTER_MS = { pristine: 100, used: 1000 };

/** The running server, as far as its lists go. */
interface ListedServer {
  /** It has had no request that could have changed its state. */
  readonly pristine: boolean;
  ask(request: Message): Promise<Message>;
}

export interface ListsOptions {
  session: Session;
  clock: Clock;
  cache: AnswerCache;
  policy: ToolPolicy;
  /** A list is no longer what the client was told. */
  changed(capability: ListCapability): void;
  /** Calls that waited for the tools' definitions may go on. */
  refreshed(): void;
}

export interface SavedLists {
  /** By method. */
  known: Map<string, Message>;
  changes: SavedChanges;
}

/** The lists as the client knows them: to tell it of a difference, to answer for a dead server, and to know its tools. */
export class Lists {
  private readonly known = new Map<ListKind, Message>();
  private readonly paging = new Map<ListKind, Pager<ListPage>>();
  private readonly refreshing = new Set<ListKind>();
  private readonly relistTimers = new Map<ListKind, CancelTimer>();
  private tools = new Map<string, ToolDefinition>();
  private toolsAreCurrent = false;
  private readonly changedTools: ChangedTools;

  constructor(private readonly options: ListsOptions) {
    this.changedTools = new ChangedTools(options.clock);
  }

  save(): SavedLists {
    const known = new Map([...this.known].map(([{ method }, whole]) => [method, whole]));
    return { known, changes: this.changedTools.save() };
  }

  restore({ known, changes }: SavedLists): void {
    for (const kind of LIST_KINDS) {
      const whole = known.get(kind.method);
      if (whole) this.remember(kind, whole);
    }
    this.changedTools.restore(changes);
  }

  /** Takes note of the server's answer to the client's own request. */
  observe(kind: ListKind, request: Message, response: Message, connection: ListedServer): void {
    const page = pageOf(response, kind);
    if (!page) return;
    const cursor = stringAt(request.body, 'params', 'cursor');
    if (cursor === undefined) this.paging.set(kind, new Pager());
    if (kind === TOOLS_LIST) for (const tool of itemsOf(response, kind).filter(isTool)) this.tools.set(tool.name, tool);
    const pager = this.paging.get(kind);
    if (!pager || pager.cursor !== cursor) return;
    pager.add(page);
    // Many clients take an empty cursor for the end, and would leave us without a list.
    if (pager.wantsMore && pager.cursor === '') this.relistSoon(kind, connection);
    const whole = wholeList(pager, kind);
    if (!whole) return;
    this.paging.delete(kind);
    this.learn(kind, request, whole, connection.pristine);
    if (kind === TOOLS_LIST) this.changedTools.listedToClient();
  }

  /** Takes note of a whole list that we gave the client ourselves: the last known one, an empty one, or the cache's. */
  told(kind: ListKind, whole: Message): void {
    const isCached = whole !== this.known.get(kind) && itemsOf(whole, kind).length > 0;
    if (isCached && kind === TOOLS_LIST) this.changedTools.givenFromCache(whole);
    this.remember(kind, whole);
  }

  lastKnown(kind: ListKind): Message | undefined {
    return this.known.get(kind);
  }

  /** An answer as the client may see it. */
  filter(kind: ListKind, response: Message): Message {
    if (kind !== TOOLS_LIST) return response;
    return withoutItems(
      response,
      kind,
      (item) => isTool(item) && this.options.policy.objection(item.name, item) !== undefined,
    );
  }

  objectionTo(tool: string): string | undefined {
    // A tool that the server does not list has a bare name for its definition.
    const definition = this.toolsAreCurrent ? (this.tools.get(tool) ?? { name: tool }) : undefined;
    return this.options.policy.objection(tool, definition);
  }

  /** Why a call must not be written to the server now. It is asked once for each call, after `holdsCalls`. */
  lastObjectionTo(tool: string, arrivedAt: number): string | undefined {
    const byPolicy = this.options.policy.judgesDefinitions ? this.objectionTo(tool) : undefined;
    return byPolicy ?? this.changedTools.objectionTo(tool, arrivedAt);
  }

  isReadOnly(tool: string): boolean {
    return valueAt(this.tools.get(tool), 'annotations', 'readOnlyHint') === true;
  }

  /** Whether calls must wait until the server has listed its tools; if so, it has been asked to. */
  holdsCalls(connection: ListedServer): boolean {
    const needsDefinitions = !this.toolsAreCurrent && this.options.policy.judgesDefinitions;
    if (!needsDefinitions && !this.changedTools.awaitsServer) return false;
    void this.refresh(TOOLS_LIST, connection, true);
    return true;
  }

  /** A new server is up: compares its lists with those that the client has. */
  compare(connection: ListedServer): Promise<unknown> {
    return Promise.all([...this.known.keys()].map((kind) => this.refresh(kind, connection, true)));
  }

  /** The server has told the client of a change itself. */
  announcedByServer(capability: string, connection: ListedServer): void {
    const { cache, session } = this.options;
    if (capability === 'tools') this.toolsAreCurrent = false;
    for (const kind of LIST_KINDS) {
      if (kind.capability !== capability || !this.known.has(kind)) continue;
      if (connection.pristine) cache.forget(kind.method, session.profile(session.compose(kind.method)));
      else if (kind !== TOOLS_LIST) continue;
      this.relistSoon(kind, connection);
    }
  }

  serverGone(): void {
    this.toolsAreCurrent = false;
    this.paging.clear();
    this.refreshing.clear();
    for (const cancel of this.relistTimers.values()) cancel();
    this.relistTimers.clear();
  }

  /** Every page of a list from the server, as one answer. A kind that it does not have is empty. */
  async fetch(kind: ListKind, connection: ListedServer): Promise<{ whole: Message | undefined; pristine: boolean }> {
    const pager = new Pager<ListPage>();
    let pristine = false;
    while (pager.wantsMore) {
      const request = this.options.session.compose(kind.method, pager.params);
      pristine = connection.pristine;
      const answer = await connection.ask(request);
      if (pager.pages.length === 0 && valueAt(answer.body, 'error', 'code') === METHOD_NOT_FOUND)
        return { whole: emptyList(request, kind), pristine: false };
      pager.add(pageOf(answer, kind));
    }
    return { whole: wholeList(pager, kind), pristine };
  }

  private relistSoon(kind: ListKind, connection: ListedServer): void {
    if (this.relistTimers.has(kind)) return;
    const relist = (): void => {
      this.relistTimers.delete(kind);
      void this.refresh(kind, connection, false);
    };
    this.relistTimers.set(
      kind,
      this.options.clock.after(RELIST_AFTER_MS[connection.pristine ? 'pristine' : 'used'], relist),
    );
  }

  private async refresh(kind: ListKind, connection: ListedServer, announce: boolean): Promise<void> {
    if (this.refreshing.has(kind)) return;
    const { session, cache, changed, refreshed } = this.options;
    this.refreshing.add(kind);
    const { whole, pristine } = await this.fetch(kind, connection);
    this.refreshing.delete(kind);

    const before = this.known.get(kind);
    const differs = whole && before && !haveSameItems(before, whole, kind);
    if (whole) this.learn(kind, session.compose(kind.method), whole, pristine);
    else if (kind === TOOLS_LIST) {
      this.tools.clear();
      this.toolsAreCurrent = true;
      this.changedTools.listedByServer(undefined);
    }
    if (differs && announce) changed(kind.capability);
    if (differs && !announce && pristine) cache.actsUnprompted();
    refreshed();
  }

  private learn(kind: ListKind, request: Message, whole: Message, pristine: boolean): void {
    const { cache, session, policy } = this.options;
    this.remember(kind, whole);
    if (pristine) cache.store(kind.method, session.profile(request), whole);
    if (kind !== TOOLS_LIST) return;
    this.toolsAreCurrent = true;
    this.changedTools.listedByServer(whole);
    policy.listed([...this.tools.values()], session.profile(request));
  }

  private remember(kind: ListKind, whole: Message): void {
    this.known.set(kind, whole);
    const tools = kind === TOOLS_LIST ? itemsOf(whole, kind).filter(isTool) : undefined;
    if (tools) this.tools = new Map(tools.map((tool) => [tool.name, tool]));
  }
}
