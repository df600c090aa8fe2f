import { join } from 'node:path';
import defaults from '../../mcp-manager.config.json' with { type: 'json' };
import { UserError } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';
import type { Config, Settings } from '../core/settings.ts';
import { readJsonObject } from '../system/json-file.ts';
import { CONFIG_FILE } from './paths.ts';

export const CONFIG_VERSION = defaults.version;
export const DEFAULT_SETTINGS: Settings = defaults;

export function configFile(stateDir: string): string {
  return join(stateDir, CONFIG_FILE);
}

export function withDefaults(config: Config): Settings {
  return {
    ...DEFAULT_SETTINGS,
    ...config,
    restart: { ...DEFAULT_SETTINGS.restart, ...config.restart },
    health: { ...DEFAULT_SETTINGS.health, ...config.health },
    history: { ...DEFAULT_SETTINGS.history, ...config.history },
  };
}

/** The config file's content, not validated, for mending it. `readConfigState` gives the config in force. */
export function readConfig(stateDir: string): JsonObject {
  const file = configFile(stateDir);
  const config = readJsonObject(file);
  if (typeof config.version === 'number' && config.version > CONFIG_VERSION) {
    throw new UserError(`${file} has format ${config.version}, from a newer mcp-manager. Upgrade to read it.`);
  }
  return config;
}
