import { DEFAULT_SETTINGS, readConfig } from '../config/settings.ts';
import { messageOf } from '../core/errors.ts';
import { isObject, type JsonObject, valueAt } from '../core/json.ts';
import type { InventoryEntry, ServiceEntry, Settings } from '../core/settings.ts';

// The manager validates the whole config with zod, which would add 9 MiB to every relay. A relay checks only the shapes
// of what it uses, and carries on without a value that has the wrong one.

export interface RelaySettings extends Pick<Settings, 'restart' | 'health' | 'history' | 'notifications' | 'services'> {
  entry: InventoryEntry;
  serverNames: string[];
  problem: string | undefined;
}

type Test = (value: unknown) => boolean;

const isString: Test = (value) => typeof value === 'string';
const isBoolean: Test = (value) => typeof value === 'boolean';
const isAmount: Test = (value) => typeof value === 'number' && value >= 0;
const listOf =
  (test: Test): Test =>
  (value) =>
    Array.isArray(value) && value.every(test);
const mapOf =
  (test: Test): Test =>
  (value) =>
    isObject(value) && Object.values(value).every(test);

const isToolLists: Test = (value) =>
  isObject(value) &&
  Object.entries(value).every(([key, item]) => (key === 'clients' ? mapOf(isToolLists) : listOf(isString))(item));

const ENTRY_SHAPE: Record<string, Test> = {
  command: isString,
  args: listOf(isString),
  env: mapOf(isString),
  cwd: isString,
  url: isString,
  transport: isString,
  headers: mapOf(isString),
  enabled: isBoolean,
  lazy: isBoolean,
  tools: isToolLists,
  pin: isString,
  needsService: isString,
  projects: listOf(isString),
  trace: isBoolean,
  stopDetached: isBoolean,
};

function policyShape(defaults: object): Record<string, Test> {
  return Object.fromEntries(
    Object.entries(defaults).map(([key, value]) => [key, Array.isArray(value) ? listOf(isAmount) : isAmount]),
  );
}

export function readRelaySettings(home: string, name: string): RelaySettings {
  const faults: string[] = [];
  let config: JsonObject = {};
  try {
    config = readConfig(home);
  } catch (error) {
    faults.push(messageOf(error));
  }
  const sound = (shape: Record<string, Test>, ...path: string[]): JsonObject => {
    const given = Object.keys(shape).map((key) => [key, valueAt(config, ...path, key)] as const);
    const wrong = given.filter(([key, value]) => value !== undefined && !shape[key]?.(value)).map(([key]) => key);
    faults.push(...wrong.map((key) => `${[...path, key].join('.')} in the config has the wrong type.`));
    return Object.fromEntries(given.filter(([key, value]) => value !== undefined && !wrong.includes(key)));
  };
  const policy = <Key extends 'restart' | 'health' | 'history'>(key: Key): Settings[Key] => {
    const shape = policyShape(DEFAULT_SETTINGS[key]);
    return { ...DEFAULT_SETTINGS[key], ...sound(shape, key), ...sound(shape, 'servers', name, key) };
  };
  return {
    restart: policy('restart'),
    health: policy('health'),
    history: policy('history'),
    notifications: config.notifications === true,
    services: (sound({ services: mapOf(isObject) }).services ?? {}) as Record<string, ServiceEntry>,
    entry: sound(ENTRY_SHAPE, 'servers', name),
    serverNames: isObject(config.servers) ? Object.keys(config.servers) : [],
    problem: faults[0],
  };
}
