import { readlinkSync } from 'node:fs';
import { expect } from 'vitest';

/** Linux only. */
export const isParked = (pid) => /\bperl[\d.]*$/.test(readlinkSync(`/proc/${pid}/exe`));

export const untilParked = (pid) => expect.poll(() => isParked(pid), { interval: 10 }).toBe(true);
