import { readFileSync, type Stats, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { attempt } from '../core/attempt.ts';
import { tryParseJson } from '../core/json.ts';
import { withoutBom } from '../core/text.ts';

/** Undefined for whatever cannot be looked at, as npm too takes that for absence. */
export function statOf(path: string): Stats | undefined {
  return attempt(() => statSync(path, { throwIfNoEntry: false }));
}

/** Differs whenever the file or folder has been written, replaced, made or removed. */
export function stampOf(path: string): string {
  const stats = statOf(path);
  return stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}` : '';
}

/** Whether two looks would give the same `stampOf`, for a caller who cannot afford to make its text. */
export function hasSameStamp(a: Stats | undefined, b: Stats | undefined): boolean {
  return a?.ino === b?.ino && a?.size === b?.size && a?.mtimeMs === b?.mtimeMs && a?.ctimeMs === b?.ctimeMs;
}

export function isFile(path: string): boolean {
  return statOf(path)?.isFile() === true;
}

export function readText(file: string): string | undefined {
  return isFile(file) ? withoutBom(readFileSync(file, 'utf8')) : undefined;
}

export function readJson(file: string): unknown {
  const text = readText(file);
  return text === undefined ? undefined : tryParseJson(text);
}

/** The folder and each one above it, nearest first. */
export function ancestors(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [folder, ...ancestors(parent)];
}
