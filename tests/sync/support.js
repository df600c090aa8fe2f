import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { parseConfig } from '../../plugins/formats/index.ts';
import { advisedText } from '../../src/config/way-text.ts';

export const WRITE = { write: true };

export const CURSOR = '.cursor/mcp.json';
export const CODEX = '.codex/config.toml';
export const CLAUDE = '.claude.json';
export const GOOSE = '.config/goose/config.yaml';
export const CONTINUE = '.continue/config.yaml';
export const HARNESS = '.dsh/cordis.patch.yml';
export const DESKTOP = '.config/Claude/claude_desktop_config.json';

export const launcherOf = ({ stateDir }) => join(stateDir, 'bin', 'mcp-manager');

export const textOf = (box, path) => readFileSync(join(box.userHome, path), 'utf8');

export function dataOf(box, path) {
  const format = path.endsWith('.toml') ? 'toml' : /\.ya?ml$/.test(path) ? 'yaml' : 'json';
  return parseConfig(format, textOf(box, path));
}

export const inventoryOf = (box) => dataOf(box, '.mcp-manager/mcp-manager.config.json').servers;

export const has = (box, path) => existsSync(join(box.userHome, path));

/** Changes a file as its user or its client would. */
export function edit(box, path, from, to) {
  const text = textOf(box, path);
  if (text.replace(from, to) === text) throw new Error(`${path} does not hold ${from}`);
  box.write(path, text.replace(from, to));
}

/** The text of every file under a folder, apart from our own. */
export function snapshot(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  const theirs = paths.filter((path) => !relative(folder, path).includes('.mcp-manager'));
  return Object.fromEntries(theirs.sort().map((path) => [relative(folder, path), readFileSync(path, 'utf8')]));
}

/** A plan's changes and its notices of one kind, as short texts. */
export const changesOf = ({ files }) =>
  files.flatMap(({ client, entries }) => entries.map(({ verb, name }) => `${verb} ${name} ${client}`)).sort();

export const noticesOf = ({ notices }, kind) =>
  notices.filter((item) => item.kind === kind).map((item) => `${item.name} ${item.client}: ${advisedText(item)}`);
