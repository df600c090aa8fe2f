import { withDefaults } from '../config/settings.ts';
import { readAndKeepConfig } from '../config/state.ts';
import { valueAt } from '../core/json.ts';
import type { InventoryEntry, Settings } from '../core/settings.ts';

/** The config in force, as it bears on one server. */
export interface RelaySettings extends Pick<Settings, 'restart' | 'health' | 'history' | 'notifications' | 'services'> {
  entry: InventoryEntry;
  serverNames: string[];
  problem: string | undefined;
  /** The config is broken where it may limit this server, and no good one is known. */
  limitsAreUnknown: boolean;
}

export function readRelaySettings(home: string, name: string): RelaySettings {
  const { config, problem, limitsAreUnknown } = readAndKeepConfig(home);
  const { restart, health, history, notifications, services, servers } = withDefaults(config);
  const entry = (valueAt(servers, name) ?? {}) as InventoryEntry;
  return {
    restart: { ...restart, ...entry.restart },
    health: { ...health, ...entry.health },
    history,
    notifications,
    services,
    entry,
    serverNames: Object.keys(servers),
    problem,
    limitsAreUnknown: limitsAreUnknown(name),
  };
}
