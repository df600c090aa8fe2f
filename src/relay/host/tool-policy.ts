import { definitionHash, type ToolRecord } from '../../catalog/pins.ts';
import type { RecordSubject } from '../../catalog/records.ts';
import { isToolShown, toolListsFor } from '../../catalog/tool-lists.ts';
import { ownCommand } from '../../config/own-command.ts';
import { messageOf } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import type { ToolDefinition } from '../../core/servers.ts';
import { tellingVariables } from '../lazy/variables.ts';
import type { ToolPolicy } from '../ports.ts';
import type { Profile } from '../session.ts';
import type { HostContext } from './context.ts';
import type { LiveLimits } from './settings.ts';

/** The allow and deny lists, and the pins. */
export class ConfiguredTools implements ToolPolicy {
  /** Its entry was taken out of its client's file, which the client has yet to notice. */
  isRemoved = false;
  private record: ToolRecord | undefined;

  constructor(
    private readonly context: HostContext,
    private readonly limits: LiveLimits,
  ) {}

  get judgesDefinitions(): boolean {
    return this.limits.current().enforcesPins;
  }

  get off(): string | undefined {
    const { run, target } = this.context;
    return this.isRemoved ? `"${run.name}" was removed.` : (this.limits.current().off ?? target.origin.withheld);
  }

  objection(name: string, definition: ToolDefinition | undefined): string | undefined {
    const { run, identity } = this.context;
    const { lists, refusal = this.off } = this.limits.current();
    if (refusal !== undefined) return `[mcp-manager] The tool "${name}" was not called. ${refusal}`;
    if (lists.some((own) => !isToolShown(name, toolListsFor(own, identity().client)))) {
      return `[mcp-manager] The user's config hides the tool "${name}", so it was not called.`;
    }
    if (!definition || !this.judgesDefinitions || this.isPinned(definition)) return undefined;
    const accept = ownCommand('pin', run.name);
    return `[mcp-manager] The tool "${name}" is new or has changed since it was pinned, so it was not called. The user can review and accept it with: ${accept}`;
  }

  listed(tools: readonly ToolDefinition[], { capabilities }: Profile): void {
    const { target, writer, workload, warn } = this.context;
    const { rememberTools, changeEvent } = workload();
    this.limits.watch();
    try {
      const declared = isObject(capabilities) ? Object.keys(capabilities) : [];
      const { record, changes } = rememberTools(this.subject(), tools, declared);
      this.record = record;
      if (changes && target.settings.entry.pin !== 'off') writer.event(changeEvent(changes));
    } catch (error) {
      warn(`The server's tools cannot be remembered: ${messageOf(error)}`);
    }
  }

  /** The config has been read again, and the pins may have been accepted. */
  reload(): void {
    this.record = undefined;
    this.limits.adopt();
  }

  private subject(): RecordSubject {
    const { stateDir, identity, target, redactor } = this.context;
    const declared = target.origin.ownVariables();
    const ownVariables = [
      ...tellingVariables(declared, () => declared).map(([name]) => name),
      ...Object.keys(target.settings.entry.env ?? {}),
    ];
    const launch = target.launch();
    return { stateDir, who: identity(), launch, ownVariables, redactor, enforcesPins: this.judgesDefinitions };
  }

  private isPinned(tool: ToolDefinition): boolean {
    const { workload, warn } = this.context;
    try {
      this.record ??= workload().findRecord(this.subject())?.record;
      const hash = definitionHash(tool);
      return this.record?.pinned.some((pinned) => pinned.hash === hash) ?? true;
    } catch (error) {
      warn(`The server's tools cannot be held against their pins, so they are hidden: ${messageOf(error)}`);
      return false;
    }
  }
}
