import type { Clock } from '../../core/clock.ts';
import { truncate } from '../../core/text.ts';
import type { Message } from '../../protocol/message.ts';
import { TOOLS_LIST } from '../../protocol/methods.ts';
import { itemsByName } from './listing.ts';

const MAX_DEFINITION_LENGTH = 4000;

export interface SavedChanges {
  unconfirmed: Message | undefined;
  /** The definitions that the client has yet to be given, by tool. */
  untold: [unknown, string][];
}

/**
 * Keeps a call from running on the strength of a cached definition that turns out to be wrong. A server may take its
 * settings from a file that we cannot know of, and a tool that said "staging" may now reach production.
 */
export class ChangedTools {
  private unconfirmed: Message | undefined;
  /** Each tool's true definition, and when the client was given it. */
  private readonly changed = new Map<unknown, { definition: string; toldAt?: number }>();

  constructor(private readonly clock: Clock) {}

  get awaitsServer(): boolean {
    return this.unconfirmed !== undefined;
  }

  save(): SavedChanges {
    const untold = [...this.changed].filter(([, { toldAt }]) => toldAt === undefined);
    return { unconfirmed: this.unconfirmed, untold: untold.map(([name, { definition }]) => [name, definition]) };
  }

  restore({ unconfirmed, untold }: SavedChanges): void {
    this.unconfirmed = unconfirmed;
    for (const [name, definition] of untold) this.changed.set(name, { definition });
  }

  givenFromCache(list: Message): void {
    this.unconfirmed ??= list;
  }

  /** Undefined where the server would not list its tools, and must judge the calls itself. */
  listedByServer(list: Message | undefined): void {
    const { unconfirmed } = this;
    this.unconfirmed = undefined;
    if (!unconfirmed || !list) return;
    const given = itemsByName(unconfirmed, TOOLS_LIST);
    for (const [name, definition] of itemsByName(list, TOOLS_LIST)) {
      if ((given.get(name) ?? definition) !== definition) this.changed.set(name, { definition });
    }
  }

  listedToClient(): void {
    for (const tool of this.changed.values()) tool.toldAt ??= this.clock.now();
  }

  /** Why a call that arrived at this time must not run. The text has the definition, as some clients never list again. */
  objectionTo(name: string, arrivedAt: number): string | undefined {
    const tool = this.changed.get(name);
    if (!tool) return undefined;
    tool.toldAt ??= this.clock.now();
    if (arrivedAt > tool.toldAt) return undefined;
    return [
      '[mcp-manager] This call did not run, as the tool has changed since it was listed. Call it again if it is still what you want.',
      `The server now defines it as: ${truncate(tool.definition, MAX_DEFINITION_LENGTH)}`,
    ].join('\n');
  }
}
