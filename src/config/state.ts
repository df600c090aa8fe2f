import { join } from 'node:path';
import { attempt } from '../core/attempt.ts';
import { codeOf, messageOf } from '../core/errors.ts';
import { isObject, type JsonObject, valueAt } from '../core/json.ts';
import type { Config } from '../core/settings.ts';
import { withoutBom } from '../core/text.ts';
import { replaceFile } from '../system/replace.ts';
import { readConfigText } from '../system/text-file.ts';
import { withoutCopiedDefaults } from './copied-defaults.ts';
import { LIMIT_FIELDS } from './limits.ts';
import { configFile } from './settings.ts';
import { type ConfigFault, faultsText, validateConfig } from './validate.ts';

/** The config in force. A slip in the file must lift no limit, so this is not always what the file says. */
export interface ConfigState {
  config: Config;
  /** What is wrong with the file, and what applies instead. Nothing is written from a config that has one. */
  problem?: string;
  /** The file's text without copied defaults, where it is good. */
  goodText?: string;
  /** Whether the file may limit this server in a way that cannot be read. Its tools are then all refused. */
  limitsAreUnknown(name: string): boolean;
}

const LAST_GOOD_APPLIES =
  'Until that is mended, the last good config applies, and commands that write from the config are refused.';
const NO_LAST_GOOD =
  'No good config is known, so until that is mended, the servers that it may concern offer no tools.';

/** It is among the backups because, like them, it holds any secret that was typed into the config. */
export const lastGoodFile = (stateDir: string): string => join(stateDir, 'backups', 'last-good-config.json');

/** By state folder, the good configs that this process has read and could not store. */
const unstored = new Map<string, string>();

/** Operations read the config once for each server, and checking it takes far longer than reading it. */
const latestGoodIn = new Map<string, ConfigState>();

const allKnown = (): boolean => false;

function lastGoodText(stateDir: string): string | undefined {
  return unstored.get(stateDir) ?? attempt(() => readConfigText(lastGoodFile(stateDir)));
}

function keepAsLastGood(stateDir: string, text: string): void {
  try {
    if (lastGoodText(stateDir) === text) return;
    replaceFile(lastGoodFile(stateDir), text, { mode: 0o600 });
    unstored.delete(stateDir);
  } catch {
    unstored.set(stateDir, text);
  }
}

function lastGoodConfig(stateDir: string): Config | undefined {
  const text = lastGoodText(stateDir);
  const checked = text === undefined ? undefined : attempt(() => validateConfig(text));
  return checked?.faults.length === 0 ? checked.value : undefined;
}

/** An escape may spell any name, and the slip may be a quote beside it. */
const mayName = (text: string, name: string): boolean =>
  text.includes(JSON.stringify(name).slice(1, -1)) || /\\[u/]/.test(text);

/** What is left of a config without the entries and sections that are at fault. Of two equal keys, the last counts. */
function soundPart(value: JsonObject, faults: readonly ConfigFault[]): Omit<ConfigState, 'problem'> {
  const config = structuredClone(value);
  const unread: unknown[] = [];
  for (const { path, hidden } of faults) {
    const [section = '', name, field] = path;
    const mayHoldLimit =
      section === 'servers' && (field === undefined || LIMIT_FIELDS.some((limit) => limit === field));
    if (hidden !== undefined && !mayHoldLimit) continue;
    // A misplaced brace puts an entry under another key, so names count wherever they stand.
    unread.push(path.slice(name === undefined ? 0 : 1), hidden ?? valueAt(value, ...path));
    const entries = config[section];
    if (name !== undefined && isObject(entries)) delete entries[name];
    else if (hidden === undefined) delete config[section];
  }
  const names = JSON.stringify(unread);
  return { config, limitsAreUnknown: (name) => names.includes(JSON.stringify(name)) };
}

function brokenState(stateDir: string, fault: string, otherwise: () => Omit<ConfigState, 'problem'>): ConfigState {
  const config = lastGoodConfig(stateDir);
  if (config) return { config, problem: `${fault} ${LAST_GOOD_APPLIES}`, limitsAreUnknown: allKnown };
  return { ...otherwise(), problem: `${fault} ${NO_LAST_GOOD}` };
}

/** Editors empty or move a file on the way to saving it, and a full disk or a dead link leaves it so. */
function vacantState(stateDir: string): ConfigState {
  const config = lastGoodConfig(stateDir);
  if (!config || Object.keys(config.servers ?? {}).length === 0) return { config: {}, limitsAreUnknown: allKnown };
  const ways = `Restore it from ${lastGoodFile(stateDir)}, or write {} in it to start afresh.`;
  const problem = `${configFile(stateDir)} is missing or empty. ${ways} ${LAST_GOOD_APPLIES}`;
  return { config, problem, limitsAreUnknown: allKnown };
}

function stateOf(stateDir: string, text: string): ConfigState {
  const [file, latestGood] = [configFile(stateDir), latestGoodIn.get(stateDir)];
  try {
    const chosen = text === latestGood?.goodText ? text : withoutCopiedDefaults(stateDir, text);
    if (chosen === latestGood?.goodText) return latestGood;
    const { value, faults } = validateConfig(chosen);
    if (faults.length > 0)
      return brokenState(stateDir, `${file}: ${faultsText(faults)}`, () => soundPart(value, faults));
    const state = { config: value, goodText: chosen, limitsAreUnknown: allKnown };
    latestGoodIn.set(stateDir, state);
    return state;
  } catch (error) {
    const limitsAreUnknown = (name: string): boolean => mayName(text, name);
    return brokenState(stateDir, `${file}: ${messageOf(error)}`, () => ({ config: {}, limitsAreUnknown }));
  }
}

/** The one way to read the config, for relays and managers alike. It never throws, and writes nothing. */
export function readConfigState(stateDir: string): ConfigState {
  try {
    const text = withoutBom(readConfigText(configFile(stateDir)) ?? '');
    return text.trim() === '' ? vacantState(stateDir) : stateOf(stateDir, text);
  } catch (error) {
    if (codeOf(error) === 'ENOTDIR') return vacantState(stateDir);
    return brokenState(stateDir, messageOf(error), () => ({ config: {}, limitsAreUnknown: () => true }));
  }
}

/** Reads the config and, if it is good, stores it as the last good one. For everything but previews. */
export function readAndKeepConfig(stateDir: string): ConfigState {
  const state = readConfigState(stateDir);
  if (state.goodText !== undefined) keepAsLastGood(stateDir, state.goodText);
  return state;
}
