import { readFileSync, readlinkSync } from 'node:fs';
import { expect } from 'vitest';

/** Linux only. */
export const isParked = (pid) => /\bperl[\d.]*$/.test(readlinkSync(`/proc/${pid}/exe`));

const handlesTerm = (pid) => /^SigCgt:.*[4-7c-f]...$/m.test(readFileSync(`/proc/${pid}/status`, 'utf8'));

/** Resolves once the waiter has set itself up. */
export const untilParked = (pid) => expect.poll(() => isParked(pid) && handlesTerm(pid), { interval: 10 }).toBe(true);
