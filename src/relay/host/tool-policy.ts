import { definitionHash, type ToolRecord } from '../../catalog/pins.ts';
import type { RecordSubject } from '../../catalog/records.ts';
import { isToolShown, toolListsFor } from '../../catalog/tool-lists.ts';
import { ownCommand } from '../../config/own-command.ts';
import { messageOf } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import type { ToolDefinition } from '../../core/servers.ts';
import type { InventoryEntry } from '../../core/settings.ts';
import type { Recorder } from '../../store/events.ts';
import type { ToolPolicy } from '../ports.ts';
import type { Profile } from '../session.ts';
import type { LiveLimits } from './settings.ts';
import type { Workload } from './workload.ts';

export interface ToolPolicyOptions {
  entry(): InventoryEntry;
  limits: LiveLimits;
  client(): string | null;
  subject(): RecordSubject;
  recorder: Recorder;
  workload(): Workload;
  warn(problem: string): void;
}

/** The allow and deny lists, and the pins. */
export class ConfiguredTools implements ToolPolicy {
  private record: ToolRecord | undefined;

  constructor(private readonly options: ToolPolicyOptions) {}

  get judgesDefinitions(): boolean {
    return this.options.limits.current().enforcesPins;
  }

  objection(name: string, definition: ToolDefinition | undefined): string | undefined {
    const { client, subject } = this.options;
    const { tools, refusal } = this.options.limits.current();
    if (refusal !== undefined) return `[mcp-manager] The tool "${name}" was not called. ${refusal}`;
    if (tools && !isToolShown(name, toolListsFor({ tools }, client()))) {
      return `[mcp-manager] The user's config hides the tool "${name}", so it was not called.`;
    }
    if (!definition || !this.judgesDefinitions || this.isPinned(definition)) return undefined;
    const accept = ownCommand('pin', subject().who.name);
    return `[mcp-manager] The tool "${name}" is new or has changed since it was pinned, so it was not called. The user can review and accept it with: ${accept}`;
  }

  listed(tools: readonly ToolDefinition[], { capabilities }: Profile): void {
    const { entry, recorder, workload } = this.options;
    const { rememberTools, changeEvent } = workload();
    this.options.limits.watch();
    try {
      const declared = isObject(capabilities) ? Object.keys(capabilities) : [];
      const { record, changes } = rememberTools(this.subject(), tools, declared);
      this.record = record;
      if (changes && entry().pin !== 'off') recorder.event(changeEvent(changes));
    } catch (error) {
      this.options.warn(`The server's tools cannot be remembered: ${messageOf(error)}`);
    }
  }

  /** The config has been read again, and the pins may have been accepted. */
  reload(): void {
    this.record = undefined;
    this.options.limits.adopt();
  }

  private subject(): RecordSubject {
    return { ...this.options.subject(), enforcesPins: this.judgesDefinitions };
  }

  private isPinned(tool: ToolDefinition): boolean {
    try {
      this.record ??= this.options.workload().findRecord(this.subject())?.record;
      const hash = definitionHash(tool);
      return this.record?.pinned.some((pinned) => pinned.hash === hash) ?? true;
    } catch (error) {
      this.options.warn(
        `The server's tools cannot be held against their pins, so they are hidden: ${messageOf(error)}`,
      );
      return false;
    }
  }
}
