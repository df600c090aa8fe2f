import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { FileProblem } from '../core/client-entries.ts';
import { codeOf, messageOf, UserError } from '../core/errors.ts';
import type { Machine } from '../core/machine.ts';
import type { Config, Settings } from '../core/settings.ts';
import { withoutBom } from '../core/text.ts';
import { writeBackup } from '../system/backups.ts';
import { installRoot } from '../system/bundles.ts';
import { readJsonObject } from '../system/json-file.ts';
import { checkStateOwner } from '../system/owner.ts';
import { checkWritable, replaceFile } from '../system/replace.ts';
import { readConfigText } from '../system/text-file.ts';
import { migratedMark, withoutCopiedDefaults } from './copied-defaults.ts';
import { CONFIG_FILE } from './paths.ts';
import { configJsonSchema, portSchema } from './schema.ts';
import { CONFIG_VERSION, configFile, withDefaults } from './settings.ts';
import { readAndKeepConfig, readConfigState } from './state.ts';
import { faultsText } from './validate.ts';

const SCHEMA_FILE = 'mcp-manager.config.schema.json';

/** A cloned repository must not be able to make us run anything, so its file sets the port alone. */
function settingsOf({ cwd, stateDir }: Machine, config: Config): { settings: Settings; problems: FileProblem[] } {
  const settings = withDefaults(config);
  if (cwd === installRoot() || cwd === stateDir) return { settings, problems: [] };
  const file = join(cwd, CONFIG_FILE);
  try {
    const { dashboardPort = settings.dashboardPort } = readJsonObject(file);
    const faults = portSchema.faultsOf(dashboardPort, ['dashboardPort']);
    if (faults.length > 0) throw new UserError(`${file}: ${faultsText(faults)}`);
    return { settings: { ...settings, dashboardPort: Number(dashboardPort) }, problems: [] };
  } catch (error) {
    return { settings, problems: [{ file, message: messageOf(error) }] };
  }
}

/** For whatever writes from the config. Throws a UserError that names the file and the fault. */
export function loadSettings(machine: Machine): Settings {
  const { config, problem } = readConfigState(machine.stateDir);
  if (problem !== undefined) throw new UserError(problem);
  return settingsOf(machine, config).settings;
}

/** For whatever reads or serves: the last good settings, and what is wrong with the file now. */
export function loadSettingsInForce(machine: Machine): { settings: Settings; problems: FileProblem[] } {
  const { config, problem } = readConfigState(machine.stateDir);
  const { settings, problems } = settingsOf(machine, config);
  const own = problem === undefined ? [] : [{ file: configFile(machine.stateDir), message: problem }];
  return { settings, problems: [...own, ...problems] };
}

/** Readers leave the copied defaults out by themselves, so a file that cannot be written may stay as it is. */
function removeCopiedDefaults(stateDir: string, text: string): void {
  const file = configFile(stateDir);
  const body = withoutBom(text);
  const chosen = withoutCopiedDefaults(stateDir, body);
  if (chosen === body) return;
  try {
    checkWritable(file);
    writeBackup(stateDir, file, text);
    const bom = text.slice(0, text.length - body.length);
    const isDone = replaceFile(file, bom + chosen, { proceed: () => readConfigText(file) === text });
    if (isDone) writeFileSync(migratedMark(stateDir), '', { mode: 0o600 });
  } catch (error) {
    if (!(error instanceof UserError) && codeOf(error) === undefined) throw error;
  }
}

function createConfig(file: string): void {
  const config = { $schema: `./${SCHEMA_FILE}`, version: CONFIG_VERSION, servers: {} };
  try {
    writeFileSync(file, `${JSON.stringify(config, null, 2)}\n`, { flag: 'wx', mode: 0o600 });
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
}

/** Makes the state folder, with a config that holds no default, and the schema that editors read beside it. */
export function prepareStateDir(stateDir: string): void {
  checkStateOwner(stateDir);
  mkdirSync(stateDir, { recursive: true, mode: 0o700 });
  const [schemaFile, schema] = [join(stateDir, SCHEMA_FILE), configJsonSchema()];
  if (readConfigText(schemaFile) !== schema) writeFileSync(schemaFile, schema, { mode: 0o600 });
  if (readAndKeepConfig(stateDir).problem !== undefined) return;
  const text = readConfigText(configFile(stateDir));
  if (text === undefined) createConfig(configFile(stateDir));
  else removeCopiedDefaults(stateDir, text);
}
