import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { dropMembers } from '../../plugins/formats/brackets.ts';
import { type JsonContainer, JsonOutline } from '../../plugins/formats/json-outline.ts';
import { parseJson } from '../../plugins/formats/json-read.ts';
import { spliced } from '../../plugins/formats/text.ts';
import { tryParseJson, valueAt } from '../core/json.ts';
import type { Span } from '../core/json-spans.ts';

// The first release copied its defaults into each new config, where they would outrank every later default.
// The format stays at version 1, as that release's relays would ignore a newer file, deny lists and all.

const COPIED = {
  dashboardPort: 3131,
  restart: {
    initialDelayMs: 250,
    maxDelayMs: 45_000,
    jitter: 0.2,
    delaysMs: [],
    stableAfterMs: 30_000,
    maxFailures: 8,
    failedRetryMs: 60_000,
    queueWaitMs: 30_000,
  },
  health: {
    checkAfterMs: 4000,
    remoteCheckAfterMs: 30_000,
    hangAfterMs: 8000,
    hangLimitMs: 300_000,
    handshakeWaitMs: 25_000,
    idleStopMs: 0,
  },
  history: { maxDays: 30, maxMegabytes: 100 },
  notifications: false,
};

/** Once this file exists, the config has been migrated, and every value in it is the user's choice. */
export const migratedMark = (stateDir: string): string => join(stateDir, 'config-migrated');

function isCopied({ text }: JsonOutline, { start, end }: Span, ...path: (string | number)[]): boolean {
  const copied = valueAt(COPIED, ...path);
  return copied !== undefined && isDeepStrictEqual(tryParseJson(text.slice(start, end)), copied);
}

/** Someone who writes a section by hand may repeat a default or two. Half of them, under our heading, is our copy. */
function isCopy(outline: JsonOutline, { members }: JsonContainer): boolean {
  const isMostlyCopied = (section: 'restart' | 'health', span: Span): boolean =>
    outline.container(span).members.filter(({ step, value }) => isCopied(outline, value, section, step)).length >=
    Object.keys(COPIED[section]).length / 2;
  return (
    members.some(({ step }) => step === '$schema' || step === 'version') &&
    members.some(({ step, value }) => (step === 'restart' || step === 'health') && isMostlyCopied(step, value))
  );
}

/** The text without one copied value or emptied section, or undefined where none is left. */
function withOneLess(text: string): string | undefined {
  const outline = new JsonOutline(text);
  const without = (list: JsonContainer, index: number): string => spliced(text, dropMembers(text, list, index, 1));
  for (const top of outline.trail([]).map((span) => outline.container(span))) {
    for (const [index, { step, value }] of top.members.entries()) {
      if (!Object.hasOwn(COPIED, step)) continue;
      const isEmptied = /^\{\s*\}$/.test(text.slice(value.start, value.end));
      if (isEmptied || isCopied(outline, value, step)) return without(top, index);
      const section = outline.container(value);
      const inner = section.members.findIndex((member) => isCopied(outline, member.value, step, member.step));
      if (inner >= 0) return without(section, inner);
    }
  }
  return undefined;
}

/** A config's text, which has no BOM, with only the values that its user chose. Throws where it is not JSON. */
export function withoutCopiedDefaults(stateDir: string, text: string): string {
  if (existsSync(migratedMark(stateDir))) return text;
  // The outline relies on valid text.
  parseJson(text);
  const outline = new JsonOutline(text);
  if (!outline.trail([]).some((top) => isCopy(outline, outline.container(top)))) return text;
  let rest = text;
  for (let less = withOneLess(rest); less !== undefined; less = withOneLess(rest)) rest = less;
  return rest;
}
