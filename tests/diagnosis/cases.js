import { readFileSync } from 'node:fs';
import { expect } from 'vitest';

/**
 * Model-labelled failures. One that follows a public report credits it as `source_url`. The package names in them are
 * invented: never run their commands.
 */
export const samples = ['failures.json', 'cases/failures.json'].flatMap((file) =>
  JSON.parse(readFileSync(new URL(`../samples/${file}`, import.meta.url), 'utf8')),
);

const camelCase = (name) => name.replace(/_(\w)/g, (_all, letter) => letter.toUpperCase());

/** A sample as a supervisor would report it. */
export function failureOf({ command, args, url, context, symptom }) {
  const fields = Object.entries({ ...context, ...symptom }).map(([name, value]) => [camelCase(name), value]);
  return { command: command ?? undefined, args, url, ...Object.fromEntries(fields) };
}

export function expectVerdict(diagnosis, cause, keyFact) {
  expect(diagnosis.cause, diagnosis.summary).toBe(cause);
  expect(`${diagnosis.summary} ${diagnosis.fix}`.toLowerCase()).toContain(keyFact.toLowerCase());
}

const exported = Object.values(import.meta.glob('../../src/diagnosis/rules/**/*.ts', { eager: true }));

/** Whatever a file of rules exports, so that a rule which is on no list fails its test. */
export const allRules = [...new Set(exported.flatMap(Object.values).flat())].filter((value) => value.cause);

export const failureIn = ({ example }) =>
  typeof example === 'string' ? { stderr: example, phase: 'startup', exitCode: 1 } : example;
