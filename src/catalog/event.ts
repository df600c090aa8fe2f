import type { ServerEvent } from '../store/events.ts';
import { diffChanges, summariseChanges } from './describe.ts';
import type { ToolChanges } from './pins.ts';

export function changeEvent(changes: ToolChanges): ServerEvent {
  return { type: 'tools-changed', message: summariseChanges(changes), diff: diffChanges(changes) };
}
